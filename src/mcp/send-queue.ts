import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '@grammyjs/types';
import { SECOND } from '../system/duration.ts';
import { describeError, UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { type Bot, call } from '../telegram/client.ts';
import { TelegramRefusal, TelegramUnreachable } from '../telegram/errors.ts';
import { sending as say } from './lexicon.ts';
import type { Recorder } from './recorder.ts';
import { explain } from './tool.ts';

/** Clients commonly give up on a tool call after a minute. */
const LONGEST_WAIT = 30 * SECOND;
const MOST_TRIES = 4;

/** Sends texts one after another, so that the parts of two never mix, and records them. */
export class SendQueue {
  idle: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly bot: Bot,
    private readonly recorder: Recorder,
  ) {}

  send(chatId: number | string, parts: string[], signal: AbortSignal): Promise<string[]> {
    const sending = this.idle.then(() => this.sendParts(chatId, parts, signal));
    this.idle = sending.catch(() => {});
    return sending;
  }

  private async sendParts(chatId: number | string, parts: string[], signal: AbortSignal): Promise<string[]> {
    const sent: Message[] = [];
    const notes = new Set<string>();
    for (const part of parts) {
      const message = await this.sendPart(sent[0]?.chat.id ?? chatId, part, signal).catch((error: unknown) => {
        const isUncertain = error instanceof TelegramUnreachable && error.mayHaveArrived;
        throw new UserError(say.failed(explain(error), sent.length, parts.length, isUncertain));
      });
      sent.push(message);
      // The message has arrived. If this were reported as a failed send, the client would send it again.
      try {
        this.recorder.recordSent(message);
      } catch (error) {
        notes.add(say.notRecorded(describeError(error)));
      }
    }
    return [say.sent(sent[0]?.chat.id ?? chatId, sent.length), ...notes];
  }

  /** Tries again only after a refusal. With no answer, the message may have arrived. */
  private async sendPart(chatId: number | string, text: string, signal: AbortSignal): Promise<Message> {
    for (let tries = 1, chat_id = chatId; ; tries++) {
      signal.throwIfAborted();
      try {
        return await call(this.bot, 'sendMessage', { chat_id, text });
      } catch (error) {
        if (!(error instanceof TelegramRefusal) || tries === MOST_TRIES) throw error;
        const { migratedTo, retryAfterMs = Number.POSITIVE_INFINITY } = error;
        if (migratedTo) attempt(() => this.recorder.recordMigration(Number(chat_id), migratedTo));
        else if (retryAfterMs <= LONGEST_WAIT) await sleep(retryAfterMs, undefined, { signal });
        else throw error;
        chat_id = migratedTo ?? chat_id;
      }
    }
  }
}
