import { SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { type Api, botId, call } from '../telegram/client.ts';
import { TelegramRefusal } from '../telegram/errors.ts';
import { topicParams } from '../telegram/text.ts';
import { isGroup, type Origin } from './event.ts';
import { tokensFor } from './origin.ts';

export type Delivery =
  | { kind: 'shown'; messageId?: number }
  /** Deleted, or refused for good. */
  | { kind: 'closed' }
  | { kind: 'later'; retryAfterMs?: number };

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

/** Sends the card, or edits it once it has a message. One try; never throws. */
export async function deliver(
  api: Api,
  origin: Origin,
  { messageId, text }: { messageId?: number; text: string },
  signal?: AbortSignal,
): Promise<Delivery> {
  const token = attempt(() => tokensFor(origin.channelDir))?.find((each) => botId(each) === origin.botId);
  if (!token) return { kind: 'closed' };
  const bot = { api, token };
  const message = { chat_id: Number(origin.chatId), text, link_preview_options: { is_disabled: true } };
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
    if (!(error instanceof TelegramRefusal)) return { kind: 'later' };
    if (error.says('not modified')) return { kind: 'shown', messageId };
    return error.code === 429 ? { kind: 'later', retryAfterMs: error.retryAfterMs } : { kind: 'closed' };
  }
}
