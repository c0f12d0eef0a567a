import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { call } from '../telegram/client.ts';
import { TelegramRefusal } from '../telegram/errors.ts';
import { chatInfo as say, tools } from './lexicon.ts';
import { label, oneLine } from './lines.ts';
import { nameOf } from './message-text.ts';
import { ChatId, explain, parseChatId, respond, type ToolContext } from './tool.ts';

async function describeChat(context: ToolContext, chat_id: number | string, formerId?: number): Promise<string[]> {
  const chat = await call(context.bot, 'getChat', { chat_id });
  let members: number | string;
  try {
    members = await call(context.bot, 'getChatMemberCount', { chat_id });
  } catch (error) {
    const movedTo = error instanceof TelegramRefusal ? error.migratedTo : undefined;
    if (movedTo && !formerId) {
      context.recorder.recordMigration(chat.id, movedTo);
      return describeChat(context, movedTo, chat.id);
    }
    members = say.unknown(explain(error));
  }
  const facts = say.facts({
    chat: label(nameOf(chat), chat.id),
    type: chat.type,
    username: chat.username && `@${chat.username}`,
    members,
    description: chat.description ?? chat.bio,
    isForum: chat.is_forum,
    formerId,
  });
  return [facts.map(oneLine).join('\n')];
}

export function registerChatInfo(server: McpServer, context: ToolContext): void {
  server.registerTool(
    'get_chat_info',
    { ...tools.chatInfo, inputSchema: z.object({ chat_id: ChatId }), annotations: { readOnlyHint: true } },
    ({ chat_id }) => respond(context, () => describeChat(context, parseChatId(chat_id))),
  );
}
