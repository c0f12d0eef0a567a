import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Json, OWNER_ID } from '../bot-api.ts';

const API_ERRORS = {
  login: ['authentication_failed', 401, 'Not logged in · Please run /login'],
  rateLimit: ['rate_limit', 429, 'API Error: Request rejected (429) · This request would exceed your rate limit'],
  overloaded: ['server_error', 529, 'API Error: Repeated 529 Overloaded errors.'],
  contextFull: ['invalid_request', 400, 'Prompt is too long · the request is ~250000 tokens (limit 200000)'],
  billing: ['billing_error', 400, 'Credit balance is too low'],
} as const;

/** Fields to add or replace. `at` is the entry's time in ms, by default now. */
export type EntryFields = { at?: number } & Json;

export function appendEntry(path: string, { at = Date.now(), ...entry }: EntryFields): void {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${JSON.stringify({ timestamp: new Date(at).toISOString(), ...entry })}\n`);
}

/** Appends to a conversation in Claude Code's shapes. */
export class Transcript {
  constructor(
    readonly path: string,
    private readonly sessionId: string,
  ) {}

  append(entry: EntryFields): void {
    appendEntry(this.path, { sessionId: this.sessionId, ...entry });
  }

  prompt(text = 'Hello', fields: EntryFields = {}): void {
    this.message('user', { content: text }, { origin: { kind: 'human' }, ...fields });
  }

  /** The tag is the one that the plugin's instructions describe; no real transcript with one has been seen. */
  channelPrompt(text = 'Hello', { chatId = OWNER_ID, ...fields }: EntryFields = {}): void {
    const meta = `chat_id="${chatId}" message_id="1" user="tester" user_id="${OWNER_ID}" ts="${new Date().toISOString()}"`;
    const tag = `<channel source="plugin:telegram:telegram" ${meta}>\n${text}\n</channel>`;
    this.prompt(tag, { origin: { kind: 'channel', server: 'plugin:telegram:telegram' }, ...fields });
  }

  answer(text = 'Done.', fields: EntryFields = {}): void {
    this.message(
      'assistant',
      { model: 'claude-test', content: [{ type: 'text', text }], stop_reason: 'end_turn' },
      fields,
    );
  }

  /** A tool call and its result. */
  toolUse(name = 'mcp__plugin_telegram_telegram__reply', input: Json = {}, fields: EntryFields = {}): void {
    const id = `toolu_${randomUUID()}`;
    const content = [{ type: 'tool_use', id, name, input }];
    this.message('assistant', { model: 'claude-test', content, stop_reason: 'tool_use' }, fields);
    this.message('user', { content: [{ type: 'tool_result', tool_use_id: id, content: 'ok' }] }, fields);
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
