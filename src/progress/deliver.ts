import { findAllSessions } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { botId, call } from '../telegram/client.ts';
import { TelegramRefusal, TelegramUnreachable } from '../telegram/errors.ts';
import { NO_PREVIEW, topicParams } from '../telegram/text.ts';
import { isGroup, type Origin } from './event.ts';
import { tokensFor } from './origin.ts';

export type SendResult =
  | { kind: 'shown'; messageId?: number }
  /** Deleted, or refused for good. */
  | { kind: 'closed' }
  | { kind: 'later'; retryAfterMs?: number; mayHaveArrived?: boolean };

/** Telegram's published rates: a message a second in a private chat, 20 a minute in a group. */
export function editGap(origin: Origin): number {
  return isGroup(origin) ? 3 * SECOND : SECOND;
}

/** The official plugin does not name the topic, but a reply lands in the topic of the message that it answers. */
function placeOf(origin: Origin): object {
  const { topicId, messageId } = origin;
  if (topicId || !messageId || !isGroup(origin)) return topicParams(topicId);
  return { reply_parameters: { message_id: messageId, allow_sending_without_reply: true } };
}

/** A tick does not have claude's environment, so it gets a token that is only there from the session. */
function tokenFor(settings: Settings, origin: Origin): string | undefined {
  const isTheBot = (token: string | undefined): boolean => token !== undefined && botId(token) === origin.botId;
  return (
    attempt(() => tokensFor(origin.channelDir))?.find(isTheBot) ??
    attempt(() => findAllSessions(settings))?.find(({ token }) => isTheBot(token))?.token
  );
}

/** Sends the card, or edits it once it has a message. One try; never throws. */
export async function deliver(
  settings: Settings,
  origin: Origin,
  { messageId, text }: { messageId?: number; text: string },
  signal?: AbortSignal,
): Promise<SendResult> {
  const token = tokenFor(settings, origin);
  if (!token) return { kind: 'closed' };
  const bot = { api: settings, token };
  const message = { chat_id: Number(origin.chatId), text, ...NO_PREVIEW };
  try {
    if (messageId) {
      await call(bot, 'editMessageText', { ...message, message_id: messageId }, { signal });
      return { kind: 'shown', messageId };
    }
    const sent = await call(
      bot,
      'sendMessage',
      { ...message, ...placeOf(origin), disable_notification: true },
      { signal },
    );
    return { kind: 'shown', messageId: sent.message_id };
  } catch (error) {
    if (error instanceof TelegramUnreachable) return { kind: 'later', mayHaveArrived: error.mayHaveArrived };
    if (!(error instanceof TelegramRefusal)) return { kind: 'later' };
    if (error.says('not modified')) return { kind: 'shown', messageId };
    return error.code === 429 ? { kind: 'later', retryAfterMs: error.retryAfterMs } : { kind: 'closed' };
  }
}
