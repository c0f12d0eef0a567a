import { setTimeout as sleep } from 'node:timers/promises';
import { setbackFor } from '../listener/backoff.ts';
import { HOUR, SECOND } from '../system/duration.ts';
import { describeError, redact } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { countdown } from '../system/wait.ts';
import { type Bot, call } from '../telegram/client.ts';
import { TelegramRefusal } from '../telegram/errors.ts';
import { splitText, topicParams } from '../telegram/text.ts';
import { journal } from './lexicon.ts';
import { markdownToHtml } from './markdown.ts';
import type { Place } from './order.ts';

/** Telegram shows it for 5 s. */
const TYPING_EVERY = 4 * SECOND;
const PATIENCE = HOUR;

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

  /** Plain text of any length. Never throws. */
  async say(text: string): Promise<void> {
    try {
      for (const part of splitText(redact(text))) await this.send(part);
    } catch (error) {
      log('error', journal.notAnswered(this.id, describeError(error)));
    }
  }

  /** One message. If Telegram rejects its markup, it goes as plain text. */
  async sendMarkdown(markdown: string, signal: AbortSignal): Promise<void> {
    try {
      await this.send(markdownToHtml(markdown), 'HTML', signal);
    } catch (error) {
      if (!(error instanceof TelegramRefusal) || error.code !== 400) throw error;
      await this.send(markdown, undefined, signal);
    }
  }

  async typingDuring<T>(work: Promise<T>): Promise<T> {
    const show = (): unknown => call(this.bot, 'sendChatAction', { ...this.address, action: 'typing' }).catch(() => {});
    const timer = setInterval(show, TYPING_EVERY);
    show();
    return work.finally(() => clearInterval(timer));
  }

  /** Outlasts an outage or a flood limit. After a lost answer it may arrive twice, which is better than never. */
  private async send(text: string, parse_mode?: 'HTML', signal?: AbortSignal): Promise<void> {
    const timeLeft = countdown(PATIENCE);
    // For a preview, Telegram would fetch any address that a web page had talked Claude into writing.
    const message = { text, parse_mode, link_preview_options: { is_disabled: true } };
    for (let failures = 1; ; failures++) {
      try {
        await call(this.bot, 'sendMessage', { ...this.address, ...message }, { signal });
        return;
      } catch (error) {
        const { waitMs } = setbackFor(error, failures);
        const refusal = error instanceof TelegramRefusal ? error : undefined;
        if (refusal?.migratedTo) this.address = { chat_id: refusal.migratedTo };
        else if (refusal && refusal.retryAfterMs === undefined) throw error;
        if (waitMs > timeLeft()) throw error;
        await sleep(waitMs, undefined, { signal });
      }
    }
  }
}
