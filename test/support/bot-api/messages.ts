import { isDeepStrictEqual } from 'node:util';
import { type Bot, type Chat, describeChat, type SentMessage } from './bot.ts';
import { visibleText } from './markup.ts';
import { badRequest, isTrue, type Json, Refusal } from './protocol.ts';

const NOT_MODIFIED =
  'message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message';

export function findChat(bot: Bot, { chat_id }: Json): Chat {
  if (chat_id === undefined || chat_id === '') throw badRequest('chat_id is empty');
  const chat =
    bot.chats.get(Number(chat_id)) ??
    [...bot.chats.values()].find(({ id, username }) => id < 0 && `@${username}` === chat_id);
  if (!chat) throw badRequest('chat not found');
  return chat;
}

export function findUnmigratedChat(bot: Bot, args: Json): Chat {
  const chat = findChat(bot, args);
  if (!chat.migratedTo) return chat;
  throw badRequest('group chat was upgraded to a supergroup chat', { migrate_to_chat_id: chat.migratedTo });
}

export function checkNotBlocked(bot: Bot, chat: Chat): void {
  if (!bot.blockedBy.has(chat.id)) return;
  const reason = chat.id > 0 ? 'blocked by the user' : `kicked from the ${describeChat(chat).type} chat`;
  throw new Refusal(403, `Forbidden: bot was ${reason}`);
}

function findThread(chat: Chat, args: Json): number | undefined {
  const threadId = Number(args.message_thread_id ?? 0);
  if (!threadId || (chat.id < 0 && !chat.topics)) return undefined;
  if (threadId === 1 || !chat.topics?.includes(threadId)) throw badRequest('message thread not found');
  return threadId;
}

const findSent = (bot: Bot, chat: Chat, id: unknown): SentMessage | undefined =>
  bot.sent.findLast(({ chatId, messageId, deleted }) => chatId === chat.id && messageId === Number(id) && !deleted);

const wasReceived = (bot: Bot, chat: Chat, id: unknown): boolean => bot.received.get(chat.id)?.has(Number(id)) ?? false;

function findReplyTarget(bot: Bot, chat: Chat, args: Json): number | undefined {
  const reply = args.reply_parameters ?? { ...args, message_id: args.reply_to_message_id };
  if (findSent(bot, chat, reply.message_id) || wasReceived(bot, chat, reply.message_id))
    return Number(reply.message_id);
  if (!reply.message_id || isTrue(reply.allow_sending_without_reply)) return undefined;
  throw badRequest('message to be replied not found');
}

function checkLength(text: string, tooLong: string): void {
  if (text === '') throw badRequest('text must be non-empty');
  if ([...text].length > 4096) throw badRequest(tooLong);
}

function inlineKeyboard({ reply_markup }: Json): Json | undefined {
  const buttons: Json[] = reply_markup?.inline_keyboard?.flat() ?? [];
  if (buttons.some(({ callback_data = '' }) => Buffer.byteLength(callback_data) > 64)) {
    throw badRequest('BUTTON_DATA_INVALID');
  }
  return buttons.length > 0 ? reply_markup : undefined;
}

export function sendMessage(bot: Bot, args: Json): SentMessage {
  const text = visibleText(args.text, args.parse_mode);
  const chat = findUnmigratedChat(bot, args);
  const threadId = findThread(chat, args);
  const replyTo = findReplyTarget(bot, chat, args);
  checkLength(text, 'message is too long');
  checkNotBlocked(bot, chat);
  const message: SentMessage = {
    token: bot.token,
    chatId: chat.id,
    replyMarkup: inlineKeyboard(args),
    messageId: bot.nextMessageId(),
    threadId,
    replyTo,
    text,
    args,
    at: Date.now(),
    versions: [text],
    edits: [],
    deleted: false,
  };
  bot.sent.push(message);
  return message;
}

/** Without `newText` only the keyboard changes. */
export function editMessage(bot: Bot, args: Json, newText?: string): Json {
  const chat = findChat(bot, args);
  if (wasReceived(bot, chat, args.message_id)) throw badRequest("message can't be edited");
  const message = findSent(bot, chat, args.message_id);
  if (!message) throw badRequest('message to edit not found');
  const text = newText ?? message.text;
  checkLength(text, 'MESSAGE_TOO_LONG');
  checkNotBlocked(bot, chat);
  const replyMarkup = inlineKeyboard(args);
  if (text === message.text && isDeepStrictEqual(replyMarkup, message.replyMarkup)) throw badRequest(NOT_MODIFIED);
  if (text !== message.text) message.versions.push(text);
  message.edits.push({ text, replyMarkup, at: Date.now() });
  return bot.describe(Object.assign(message, { text, replyMarkup }));
}

export function deleteMessage(bot: Bot, args: Json): true {
  const chat = findChat(bot, args);
  const message = findSent(bot, chat, args.message_id);
  if (message) message.deleted = true;
  else if (!bot.received.get(chat.id)?.delete(Number(args.message_id))) throw badRequest('message to delete not found');
  return true;
}
