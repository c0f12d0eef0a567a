import { type Bot, describeChat, type SentMessage } from './bot.ts';
import { visibleText } from './markup.ts';
import { checkNotBlocked, deleteMessage, editMessage, findChat, findUnmigratedChat, sendMessage } from './messages.ts';
import { badRequest, isTrue, type Json } from './protocol.ts';

const WEBHOOK_ACTIVE =
  "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first";

type Method = (bot: Bot, args: Json, api: { maxPollSeconds: number; sent: SentMessage[] }) => unknown;

function setWebhook(bot: Bot, url: string, args: Json): true {
  bot.setWebhook(url);
  if (isTrue(args.drop_pending_updates)) bot.queue.clear();
  return true;
}

export const METHODS: Record<string, Method> = {
  getMe: (bot) => ({
    ...bot.user,
    can_join_groups: true,
    can_read_all_group_messages: false,
    supports_inline_queries: false,
  }),
  getUpdates: (bot, args, api) =>
    bot.webhookUrl ? bot.queue.conflict(WEBHOOK_ACTIVE) : bot.queue.poll(args, api.maxPollSeconds),
  getWebhookInfo: (bot) => ({
    url: bot.webhookUrl,
    has_custom_certificate: false,
    pending_update_count: bot.pending,
    allowed_updates: bot.queue.allowed.length > 0 ? bot.queue.allowed : undefined,
  }),
  setWebhook: (bot, args) => setWebhook(bot, args.url ?? '', args),
  deleteWebhook: (bot, args) => setWebhook(bot, '', args),
  sendMessage: (bot, args, api) => {
    const message = sendMessage(bot, args);
    api.sent.push(message);
    return bot.describe(message);
  },
  editMessageText: (bot, args) => editMessage(bot, args, visibleText(args.text, args.parse_mode)),
  editMessageReplyMarkup: (bot, args) => editMessage(bot, args),
  deleteMessage,
  sendChatAction: (bot, args) => {
    checkNotBlocked(bot, findUnmigratedChat(bot, args));
    return true;
  },
  getChat: (bot, args) => ({ ...describeChat(findChat(bot, args)), accent_color_id: 0, max_reaction_count: 11 }),
  getChatMemberCount: (bot, args) => findUnmigratedChat(bot, args).memberCount ?? 2,
  answerCallbackQuery: (bot, args) => {
    if (String(args.text ?? '').length > 200) throw badRequest('MESSAGE_TOO_LONG');
    if (bot.openCallbacks.delete(String(args.callback_query_id))) return true;
    throw badRequest('query is too old and response timeout expired or query ID is invalid');
  },
  setMyCommands: (bot, { commands = [] }) => {
    if (!commands.every(({ command }: Json) => /^\/?[a-z\d_]{1,32}$/.test(command))) {
      throw badRequest('BOT_COMMAND_INVALID');
    }
    bot.commands = commands;
    return true;
  },
};

/** Method names ignore case. */
export const canonicalName = (name: string): string =>
  Object.keys(METHODS).find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
