import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Json, OWNER_ID } from '../bot-api.ts';

const REPLY_TOOL = 'mcp__plugin_telegram_telegram__reply';
const API_ERRORS = {
  login: ['authentication_failed', 401, 'Not logged in · Please run /login'],
  rateLimit: ['rate_limit', 429, 'API Error: Request rejected (429) · This request would exceed your rate limit'],
  overloaded: ['server_error', 529, 'API Error: Repeated 529 Overloaded errors.'],
  contextFull: ['invalid_request', 400, 'Prompt is too long · the request is ~250000 tokens (limit 200000)'],
  billing: ['billing_error', 400, 'Credit balance is too low'],
  badImage: [
    'invalid_request',
    400,
    'API Error: 400 {"type":"error","error":{"type":"invalid_request_error","message":"Could not process image"}}',
  ],
} as const;

/** Fields to add or replace. `at` is the entry's time in ms, by default now. */
export type EntryFields = { at?: number } & Json;

export function appendEntry(path: string, { at = Date.now(), ...entry }: EntryFields): void {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${JSON.stringify({ timestamp: new Date(at).toISOString(), ...entry })}\n`);
}

/** A Telegram message as Claude gets it. The shape is from public reports, since channels need a real login. */
export function channelTag(id = 1, { text = 'Hello', chatId = OWNER_ID, sentAt }: Json = {}): string {
  const time = sentAt ? ` ts="${new Date(sentAt).toISOString()}"` : '';
  const meta = `chat_id="${chatId}" message_id="${id}" user="tester" user_id="${OWNER_ID}"${time}`;
  return `<channel source="plugin:telegram:telegram" ${meta}>\n${text}\n</channel>`;
}

/** Appends to a conversation in Claude Code's shapes. */
export class Transcript {
  constructor(
    readonly path: string,
    private readonly sessionId: string,
    private readonly now: () => number = Date.now,
  ) {}

  append(entry: EntryFields): void {
    appendEntry(this.path, { sessionId: this.sessionId, at: this.now(), ...entry });
  }

  prompt(text = 'Hello', fields: EntryFields = {}): void {
    this.message('user', { content: text }, { origin: { kind: 'human' }, ...fields });
  }

  /** A Telegram message that starts a turn. */
  channelPrompt(text = 'Hello', { chatId, id, sentAt, ...fields }: EntryFields = {}): void {
    const origin = { kind: 'channel', server: 'plugin:telegram:telegram' };
    this.prompt(channelTag(id, { text, chatId, sentAt }), { isMeta: true, origin, ...fields });
  }

  /** Queued input that Claude is given during a turn. */
  midTurn(prompt: string, fields: EntryFields = {}): void {
    this.append({ type: 'attachment', attachment: { type: 'queued_command', prompt }, ...fields });
  }

  answer(text = 'Done.', fields: EntryFields = {}): void {
    this.message(
      'assistant',
      { model: 'claude-test', content: [{ type: 'text', text }], stop_reason: 'end_turn' },
      fields,
    );
  }

  /** A tool call and its result, which is `error` if that is given. */
  toolUse(name = REPLY_TOOL, input: Json = {}, { error, ...fields }: EntryFields = {}): void {
    const id = `toolu_${randomUUID()}`;
    const content = [{ type: 'tool_use', id, name, input }];
    this.message('assistant', { model: 'claude-test', content, stop_reason: 'tool_use' }, fields);
    const result = { type: 'tool_result', tool_use_id: id, content: error ?? 'sent (id: 1)', is_error: Boolean(error) };
    this.message('user', { content: [result] }, fields);
  }

  /** A reply for which Claude no longer has the tool. */
  replyToolGone(name = REPLY_TOOL): void {
    this.toolUse(name, {}, { error: `<tool_use_error>Error: No such tool available: ${name}</tool_use_error>` });
  }

  apiError(kind: keyof typeof API_ERRORS, { text, ...fields }: EntryFields = {}): void {
    const [error, apiErrorStatus, usualText] = API_ERRORS[kind];
    const apiErrorParams = kind === 'contextFull' ? { context_full: 'single_exchange' } : undefined;
    const content = [{ type: 'text', text: text ?? usualText }];
    const marks = { error, isApiErrorMessage: true, apiErrorStatus, apiErrorParams };
    this.message('assistant', { model: '<synthetic>', content, stop_reason: 'stop_sequence' }, { ...marks, ...fields });
  }

  queue(operation: 'enqueue' | 'dequeue' | 'remove', fields: EntryFields = {}): void {
    const content = operation === 'dequeue' ? undefined : 'Are you there?';
    this.append({ type: 'queue-operation', operation, content, ...fields });
  }

  turnEnd(fields: EntryFields = {}): void {
    this.append({ type: 'system', subtype: 'turn_duration', durationMs: 900, isSidechain: false, ...fields });
  }

  private message(role: 'user' | 'assistant', body: Json, fields: EntryFields): void {
    this.append({ type: role, isSidechain: false, uuid: randomUUID(), message: { role, ...body }, ...fields });
  }
}
