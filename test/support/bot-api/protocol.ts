import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';

// biome-ignore lint/suspicious/noExplicitAny: tests read into arbitrary request and update shapes
export type Json = Record<string, any>;

/** An `ok: false` answer. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    description: string,
    readonly parameters?: Json,
  ) {
    super(description);
  }
}

export const badRequest = (detail: string, parameters?: Json): Refusal =>
  new Refusal(400, `Bad Request: ${detail}`, parameters);

export const unixTime = (): number => Math.floor(Date.now() / 1000);

export const isTrue = (value: unknown): boolean => /^(true|yes|1)$/i.test(String(value));

const STRUCTURED = ['allowed_updates', 'commands', 'link_preview_options', 'reply_markup', 'reply_parameters'];

/** Merges the query with a JSON or form body. */
export async function readArguments(request: IncomingMessage, query: URLSearchParams): Promise<Json> {
  const body = (await buffer(request)).toString();
  const type = request.headers['content-type'] ?? '';
  const args: Json = Object.fromEntries(query);
  try {
    if (body && type.includes('json')) Object.assign(args, JSON.parse(body));
    if (type.includes('urlencoded')) Object.assign(args, Object.fromEntries(new URLSearchParams(body)));
    for (const name of STRUCTURED) if (typeof args[name] === 'string') args[name] = JSON.parse(args[name]);
  } catch {
    throw badRequest("can't parse JSON object");
  }
  return args;
}
