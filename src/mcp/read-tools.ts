import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { parameter, reading as say, tools } from './lexicon.ts';
import { fitAnswer, label, messageLine } from './lines.ts';
import type { ChatRow } from './schema.ts';
import { ChatId, parseChatId, respond, type ToolContext, textUpTo } from './tool.ts';

const MOST_ROWS = 1000;
const LONGEST_QUERY = 1000;
const annotations = { readOnlyHint: true, openWorldHint: false };

// Models often quote their numbers.
const limit = (usual: number) => z.coerce.number().int().min(1).default(usual).describe(parameter.limit(MOST_ROWS));
const before = z.coerce.number().int().min(1).optional().describe(parameter.before);
const ChatsInput = z.object({
  limit: limit(200),
  skip: z.coerce.number().int().min(0).default(0).describe(parameter.skip),
});
const RecentInput = z.object({ chat_id: ChatId, limit: limit(50), before });
const SearchInput = z.object({
  query: textUpTo(LONGEST_QUERY).describe(parameter.query),
  chat_id: ChatId.optional().describe(parameter.onlyChat),
  limit: limit(50),
  before,
});

function idsOfKnownChat({ archive }: ToolContext, given: string): number[] {
  const name = parseChatId(given);
  const chat = archive.chat(name);
  if (!chat) throw new UserError(say.unknownChat(name));
  return archive.idsOf(chat);
}

function knownChats({ archive, formatTime }: ToolContext, input: z.infer<typeof ChatsInput>): string[] {
  const most = Math.min(input.limit, MOST_ROWS);
  const rows = archive.chats(most + 1, input.skip);
  const lineOf = (chat: ChatRow): string =>
    say.chatLine(label(chat.name, chat.chat_id), chat, chat.last_date ? formatTime(chat.last_date) : undefined);
  const shown = fitAnswer(rows, most, lineOf);
  if (shown.length === 0) return [input.skip > 0 ? say.noMoreChats : say.noChats];
  const answer = shown.map(({ line }) => line).join('\n');
  return rows.length > shown.length ? [answer, say.moreChats(input.skip + shown.length)] : [answer];
}

function recentMessages(context: ToolContext, input: z.infer<typeof RecentInput>): string[] {
  const most = Math.min(input.limit, MOST_ROWS);
  const rows = context.archive.recent(idsOfKnownChat(context, input.chat_id), most + 1, input.before);
  const shown = fitAnswer(rows, most, (row) => messageLine(row, context.formatTime)).reverse();
  if (!shown[0]) return [say.noMessages];
  const answer = shown.map(({ line }) => line).join('\n');
  return rows.length > shown.length ? [answer, say.older(shown[0].id)] : [answer];
}

function searchMessages(context: ToolContext, input: z.infer<typeof SearchInput>): string[] {
  const { archive, formatTime } = context;
  const most = Math.min(input.limit, MOST_ROWS);
  const chatIds = input.chat_id ? idsOfKnownChat(context, input.chat_id) : undefined;
  const rows = archive.search(input.query, chatIds, most + 1, input.before);
  const shown = fitAnswer(rows, most, (row) => messageLine(row, formatTime)).reverse();
  if (!shown[0]) return [say.noMatches];
  const answer = [...new Set(shown.map((row) => row.chat_id))]
    .flatMap((id) => [
      say.inChat(label(archive.chat(id)?.name ?? '', id)),
      ...shown.filter((row) => row.chat_id === id).map(({ line }) => line),
    ])
    .join('\n');
  return rows.length > shown.length ? [answer, say.older(shown[0].id)] : [answer];
}

export function registerReadTools(server: McpServer, context: ToolContext): void {
  server.registerTool('get_known_chats', { ...tools.knownChats, inputSchema: ChatsInput, annotations }, (input) =>
    respond(context, () => knownChats(context, input)),
  );
  server.registerTool('get_recent_messages', { ...tools.recent, inputSchema: RecentInput, annotations }, (input) =>
    respond(context, () => recentMessages(context, input)),
  );
  server.registerTool('search_messages', { ...tools.search, inputSchema: SearchInput, annotations }, (input) =>
    respond(context, () => searchMessages(context, input)),
  );
}
