import type { MessageEntity, Update } from '@grammyjs/types';
import { SECOND } from '../system/duration.ts';

export interface Place {
  chatId: number;
  topicId?: number;
}

/** What an owner asked for, by a message or a button. */
export interface Order extends Place {
  senderId: number;
  /** When it was given, on the host's wall clock. */
  at: number;
  /** In lower case, without the slash. Empty for a button, and for a message that is no command. */
  command: string;
  input: string;
  /** The bot's name, in a command such as /status@some_bot. */
  addressee?: string;
  isForwarded?: boolean;
  button?: { queryId: string; data: string };
  /** The owner's message, or the one that holds the button. It may be a login code or a dialog, so it is never stored. */
  message?: { id: number; text: string; entities?: MessageEntity[] };
}

export const senderOf = ({ message, callback_query }: Update): number | undefined =>
  (message ?? callback_query)?.from?.id;

/**
 * Undefined for what calls for no answer, such as talk in a group. A message is dated by Telegram's clock, so its age is
 * taken from that clock too: the host's may be minutes off.
 */
export function toOrder(update: Update, telegramNow: number): Order | undefined {
  const { callback_query: query } = update;
  const message = update.message ?? query?.message;
  const senderId = senderOf(update);
  if (!message || senderId === undefined) return undefined;
  const { message_id: id, text, entities } = message;
  const common = {
    chatId: message.chat.id,
    topicId: message.is_topic_message ? message.message_thread_id : undefined,
    senderId,
    isForwarded: Boolean(message.forward_origin ?? message.via_bot),
    message: text === undefined ? undefined : { id, text, entities },
  };
  // A press has no date, but Telegram drops it after 150 s.
  if (query)
    return { ...common, at: Date.now(), command: '', input: '', button: { queryId: query.id, data: query.data ?? '' } };
  const [, command = '', addressee, input = ''] = /^\s*\/(\w+)(?:@(\w+))?(?:\s(.*))?$/s.exec(text ?? '') ?? [];
  if (!command && (message.chat.type !== 'private' || text === undefined)) return undefined;
  const at = Date.now() - (telegramNow - message.date * SECOND);
  return { ...common, at, command: command.toLowerCase(), input: input.trim(), addressee };
}
