import * as z from 'zod/mini';
import { parseJson } from '../../system/files.ts';
import { lenient } from '../../system/lenient.ts';
import type { ApiError } from '../model/api-error.ts';
import type { MessageRef } from '../model/verdict.ts';
import { classifyError } from './api-error.ts';

const text = lenient(z.string());
const flag = lenient(z.boolean());
const count = lenient(z.number());
const Text = lenient(z.union([z.string(), z.array(z.object({ text }))]));
const Block = z.object({
  type: text,
  text,
  id: text,
  name: text,
  input: lenient(z.object({ chat_id: z.union([z.string(), z.number()]) })),
  tool_use_id: text,
  is_error: flag,
  content: Text,
});
const Entry = z.object({
  type: z.string(),
  timestamp: z.string(),
  subtype: text,
  operation: text,
  content: Text,
  origin: lenient(z.object({ kind: text })),
  attachment: lenient(z.object({ type: text, prompt: Text })),
  message: lenient(z.object({ model: text, content: lenient(z.union([z.string(), z.array(Block)])) })),
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  pendingBackgroundAgentCount: count,
  isApiErrorMessage: flag,
  error: text,
  apiErrorStatus: count,
  quotaLimits: lenient(z.object({ resetsAt: z.number() })),
});
type Entry = z.infer<typeof Entry>;
type Block = Partial<z.infer<typeof Block>>;

export interface Inbound extends MessageRef {
  /** When Telegram received it. */
  sentWall?: number;
}

export interface ToolCall {
  id: string;
  name: string;
  chatId?: string;
}

export interface ToolResult {
  id: string;
  status: 'ok' | 'failed' | 'no-such-tool';
}

type Happening =
  | { type: 'answer'; calls: ToolCall[] }
  | { type: 'error'; error: ApiError }
  | { type: 'results'; results: ToolResult[] }
  /** `isUnfamiliar`: it seems to have come through a channel, but not in the known format. */
  | { type: 'prompt'; messages: Inbound[]; isUnfamiliar: boolean }
  | { type: 'enqueue' | 'mid-turn'; messages: Inbound[] }
  /** `messages` is absent where the CLI does not say what it removed. */
  | { type: 'remove'; messages?: Inbound[] }
  | { type: 'dequeue' | 'turn-end' | 'interrupt' | 'login' };

/** One line of a transcript, reduced to what the watchdog uses. */
export type TranscriptEvent = Happening & { wall: number };

/** A whole message, so that a tag quoted in a message's text is not taken for another message. */
const CHANNEL_MESSAGE = /\s*<channel\s([^>]*)>(?:[\s\S]*?<\/channel>)?/gy;
const LIKE_A_MESSAGE = /^\s*<[^>]*(telegram|chat_id)/i;

const textsOf = (content: z.infer<typeof Text>): string[] =>
  typeof content === 'string' ? [content] : (content?.map((block) => block.text ?? '') ?? []);

/** The Telegram messages that an input consists of, from private chats and from groups. */
function telegramMessages(content: z.infer<typeof Text>): Inbound[] {
  return textsOf(content).flatMap((input) =>
    [...input.matchAll(CHANNEL_MESSAGE)].flatMap(([, attributes = '']) => {
      const value = (name: string): string => new RegExp(`(?:^|\\s)${name}="([^"]*)"`).exec(attributes)?.[1] ?? '';
      const [chatId, id] = [value('chat_id'), Number(value('message_id'))];
      const isTelegram = /telegram/i.test(value('source')) && /^-?\d{1,20}$/.test(chatId) && Number.isSafeInteger(id);
      return isTelegram && id > 0 ? { chatId, id, sentWall: Date.parse(value('ts')) || undefined } : [];
    }),
  );
}

/** In a group, Claude may rightly leave a message without a reply. */
const privateOnly = (messages: Inbound[]): Inbound[] => messages.filter(({ chatId }) => !chatId.startsWith('-'));

function fromAssistant(entry: Entry, blocks: Block[], wall: number): Happening | undefined {
  if (entry.isApiErrorMessage) {
    const { error: name, apiErrorStatus: status, quotaLimits } = entry;
    return { type: 'error', error: classifyError({ name, status, text: blocks[0]?.text ?? '', wall, ...quotaLimits }) };
  }
  if (entry.message?.model === '<synthetic>') return undefined;
  const calls = blocks.flatMap(({ id, name, input }) =>
    id && name ? { id, name, chatId: input && String(input.chat_id) } : [],
  );
  return { type: 'answer', calls };
}

function toResult({ tool_use_id: id, is_error, content }: Block): ToolResult | [] {
  if (!id) return [];
  const [output = ''] = textsOf(content);
  if (is_error && output.includes('No such tool available')) return { id, status: 'no-such-tool' };
  return { id, status: is_error || /^\w+ failed:/.test(output) ? 'failed' : 'ok' };
}

function fromCommandOutput(output = ''): Happening | undefined {
  return output.startsWith('<local-command-stdout>Login successful') ? { type: 'login' } : undefined;
}

function fromUser({ origin, isMeta, isCompactSummary }: Entry, blocks: Block[]): Happening | undefined {
  const results = blocks.flatMap(toResult);
  if (results.length > 0) return { type: 'results', results };
  const input = blocks[0]?.text ?? '';
  if (input.startsWith('[Request interrupted by user')) return { type: 'interrupt' };
  if (/^<(local-)?command-/.test(input)) return fromCommandOutput(input);
  const messages = telegramMessages(blocks);
  const isInbound = messages.length > 0 || origin?.kind === 'channel' || LIKE_A_MESSAGE.test(input);
  if (isCompactSummary || (isMeta && !origin && !isInbound)) return undefined;
  return { type: 'prompt', messages: privateOnly(messages), isUnfamiliar: isInbound && messages.length === 0 };
}

function fromQueue({ operation, content }: Entry): Happening {
  const messages = privateOnly(telegramMessages(content));
  if (operation === 'enqueue') return { type: 'enqueue', messages };
  return operation === 'remove' ? { type: 'remove', messages: content ? messages : undefined } : { type: 'dequeue' };
}

function interpret(entry: Entry, wall: number): Happening | undefined {
  const { type, subtype, message, attachment } = entry;
  const blocks = typeof message?.content === 'string' ? [{ text: message.content }] : (message?.content ?? []);
  if (type === 'assistant') return fromAssistant(entry, blocks, wall);
  if (type === 'user') return fromUser(entry, blocks);
  if (type === 'queue-operation') return fromQueue(entry);
  if (attachment?.type === 'queued_command') {
    return { type: 'mid-turn', messages: privateOnly(telegramMessages(attachment.prompt)) };
  }
  if (subtype === 'local_command') return fromCommandOutput(textsOf(entry.content)[0]);
  // A background agent that is still running starts another turn when it ends.
  return subtype === 'turn_duration' && !entry.pendingBackgroundAgentCount ? { type: 'turn-end' } : undefined;
}

/** Undefined for bookkeeping, for an agent's lines, and for whatever is not understood. */
export function parseEvent(line: string | undefined): TranscriptEvent | undefined {
  const entry = parseJson(line, Entry);
  const wall = Date.parse(entry?.timestamp ?? '');
  const happening = entry && wall && !entry.isSidechain && interpret(entry, wall);
  return happening ? { ...happening, wall } : undefined;
}
