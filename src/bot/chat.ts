import { setTimeout as sleep } from 'node:timers/promises';
import { planRetry } from '../listener/backoff.ts';
import { HOUR, SECOND } from '../system/duration.ts';
import { describeError, redact } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { countdown } from '../system/wait.ts';
import { type Bot, call, type Params } from '../telegram/client.ts';
import { TelegramRefusal } from '../telegram/errors.ts';
import { NO_PREVIEW, splitText, topicParams } from '../telegram/text.ts';
import type { View } from '../watchdog/act/notify/view.ts';
import { journal } from './lexicon.ts';
import { markdownToHtml } from './markdown.ts';
import type { Place } from './order.ts';

/** Telegram shows "typing" for 5 s. */
const TYPING_EVERY = 4 * SECOND;
const RETRY_FOR = HOUR;

/** The chat, and the topic in it, that an order came from. */
export class Chat {
  readonly id: number;
  private address: { chat_id: number; message_thread_id?: number };

  constructor(
    private readonly bot: Bot,
    { chatId, topicId }: Place,
  ) {
    this.id = chatId;
    this.address = { chat_id: chatId, ...topicParams(topicId) };
  }

  /** Sends plain text of any length, or a view as it is. Returns whether it arrived, and never throws. */
  async say(answer: string | View): Promise<boolean> {
    const messages = typeof answer === 'string' ? splitText(redact(answer)).map((text) => ({ text })) : [answer];
    try {
      for (const message of messages) await this.send(message);
      return true;
    } catch (error) {
      log('error', journal.notAnswered(this.id, describeError(error)));
      return false;
    }
  }

  /** Replaces one of the bot's messages, buttons included. Where that cannot be done, sends a new one. */
  async edit(message_id: number | undefined, view: View): Promise<void> {
    try {
      await call(this.bot, 'editMessageText', { chat_id: this.id, message_id, ...view, ...NO_PREVIEW });
    } catch (error) {
      if (!(error instanceof TelegramRefusal && error.says('not modified'))) await this.say(view);
    }
  }

  /** Returns whether the message is gone. */
  delete(message_id: number): Promise<boolean> {
    return call(this.bot, 'deleteMessage', { chat_id: this.id, message_id }).catch(() => false);
  }

  /** One message. If Telegram rejects its markup, it goes as plain text. */
  async sendMarkdown(markdown: string, signal: AbortSignal): Promise<void> {
    try {
      await this.send({ text: markdownToHtml(markdown), parse_mode: 'HTML' }, signal);
    } catch (error) {
      if (!(error instanceof TelegramRefusal) || error.code !== 400) throw error;
      await this.send({ text: markdown }, signal);
    }
  }

  async typingDuring<T>(work: Promise<T>): Promise<T> {
    const show = (): unknown => call(this.bot, 'sendChatAction', { ...this.address, action: 'typing' }).catch(() => {});
    const timer = setInterval(show, TYPING_EVERY);
    show();
    return work.finally(() => clearInterval(timer));
  }

  /** Retries through an outage or a flood limit. If only Telegram's answer was lost, the message arrives twice. */
  private async send(message: Omit<Params<'sendMessage'>, 'chat_id'>, signal?: AbortSignal): Promise<void> {
    const timeLeft = countdown(RETRY_FOR);
    for (let failures = 1; ; failures++) {
      try {
        await call(this.bot, 'sendMessage', { ...this.address, ...message, ...NO_PREVIEW }, { signal });
        return;
      } catch (error) {
        const { waitMs } = planRetry(error, failures);
        const refusal = error instanceof TelegramRefusal ? error : undefined;
        if (refusal?.migratedTo) this.address = { chat_id: refusal.migratedTo };
        else if (refusal && refusal.retryAfterMs === undefined) throw error;
        if (waitMs > timeLeft()) throw error;
        await sleep(waitMs, undefined, { signal });
      }
    }
  }
}
