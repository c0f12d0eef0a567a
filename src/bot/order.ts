import type { Update } from '@grammyjs/types';
import { SECOND } from '../system/duration.ts';

export interface Place {
  chatId: number;
  topicId?: number;
}

/** What an owner asked for, by a message or a button. */
export interface Order extends Place {
  senderId: number;
  /** When it was given, in wall milliseconds. */
  at: number;
  /** In lower case, without the slash. Empty for a message that is no command. */
  command: string;
  input: string;
  /** The bot's name, in a command such as /status@some_bot. */
  addressee?: string;
  isForwarded?: boolean;
  button?: { queryId: string; data: string };
}

export const senderOf = ({ message, callback_query }: Update): number | undefined =>
  (message ?? callback_query)?.from?.id;

/** Undefined for what calls for no answer, such as talk in a group. */
export function toOrder(update: Update, now: number): Order | undefined {
  const { callback_query: query } = update;
  const message = update.message ?? query?.message;
  const senderId = senderOf(update);
  if (!message || senderId === undefined) return undefined;
  const topicId = message.is_topic_message ? message.message_thread_id : undefined;
  const origin = { chatId: message.chat.id, topicId, senderId };
  if (query) {
    // A press has no date, but Telegram drops it after 150 s.
    const button = { queryId: query.id, data: query.data ?? '' };
    return { ...origin, at: now, command: button.data.split(':')[1] ?? '', input: '', button };
  }
  const [, command = '', addressee, input = ''] = /^\s*\/(\w+)(?:@(\w+))?(?:\s(.*))?$/s.exec(message.text ?? '') ?? [];
  if (!command && (message.chat.type !== 'private' || message.text === undefined)) return undefined;
  const isForwarded = Boolean(message.forward_origin ?? message.via_bot);
  return {
    ...origin,
    at: message.date * SECOND,
    command: command.toLowerCase(),
    input: input.trim(),
    addressee,
    isForwarded,
  };
}
