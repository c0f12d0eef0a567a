import type { CallToolResult, InputRequiredResult } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { describeError, UserError } from '../system/errors.ts';
import type { Bot } from '../telegram/client.ts';
import { TelegramRefusal, TelegramUnreachable } from '../telegram/errors.ts';
import type { Archive } from './archive.ts';
import { failure, parameter } from './lexicon.ts';
import type { TimeFormat } from './lines.ts';
import type { Recorder } from './recorder.ts';
import type { McpSettings } from './settings.ts';

/** Everything that the tools use. */
export interface ToolContext {
  bot: Bot;
  settings: McpSettings;
  archive: Archive;
  recorder: Recorder;
  formatTime: TimeFormat;
  /** Resolves once the messages that waited at the start are stored, or after a few seconds. */
  ready: Promise<unknown>;
  /** Notices about polling and the database, to add to the next answer. */
  takeNotices(): string[];
}

/** Offered as a string, since some clients drop a tool whose parameter has two types. A number is taken too. */
export function textUpTo(longest: number): z.ZodType<string> {
  return z.preprocess((value) => (typeof value === 'number' ? String(value) : value), z.string().max(longest));
}

export const ChatId: z.ZodType<string> = textUpTo(100).describe(parameter.chatId);

export function parseChatId(given: string): number | string {
  const text = given.trim();
  if (/^-?[1-9]\d{0,15}$/.test(text)) return Number(text);
  if (/^@\w{1,64}$/.test(text)) return text;
  throw new UserError(failure.badChatId);
}

export function explain(error: unknown): string {
  if (error instanceof TelegramUnreachable) return failure.unreachable(error.message);
  if (!(error instanceof TelegramRefusal)) return describeError(error);
  const hint = error.isBadToken ? failure.badToken : failure.hints.find(([part]) => error.says(part))?.[1];
  return hint ? `${error.message}. ${hint}` : error.message;
}

/** The answer is the first block; notes and notices follow in blocks of their own. */
export async function respond<Other extends InputRequiredResult = never>(
  context: ToolContext,
  work: () => string[] | Promise<string[] | Other>,
): Promise<CallToolResult | Other> {
  const content = (texts: string[]): CallToolResult['content'] =>
    [...texts, ...context.takeNotices()].map((text) => ({ type: 'text', text }));
  await context.ready;
  try {
    const result = await work();
    return Array.isArray(result) ? { content: content(result) } : result;
  } catch (error) {
    return { content: content([explain(error)]), isError: true };
  }
}
