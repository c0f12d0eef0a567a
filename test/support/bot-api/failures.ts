import type { ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { type Json, Refusal } from './protocol.ts';

export interface Failure {
  /**
   * A status code is refused in JSON, except 504, which is a proxy's page. `html` is a proxy's 502 page, `hang` never
   * answers, and `late` takes effect at once and gives the usual answer after `delayMs`.
   */
  with: number | 'html' | 'reset' | 'hang' | 'late';
  /** How long the answer is held back. */
  delayMs?: number;
  /** By default, every method. */
  method?: string;
  /** By default, every bot. */
  token?: string;
  /** By default, until cleared. */
  times?: number;
  /** Seconds, for a 429. */
  retryAfter?: number;
  description?: string;
  parameters?: Json;
  /** The call takes effect, and only its answer is lost. */
  afterEffect?: boolean;
}

const DESCRIPTIONS: Record<number, string> = {
  401: 'Unauthorized',
  403: 'Forbidden: bot was blocked by the user',
  404: 'Not Found',
  409: 'Conflict: terminated by other getUpdates request; make sure that only one bot instance is running',
  500: 'Internal Server Error: restart',
  502: 'Bad Gateway',
};

export function writeJson(response: ServerResponse, status: number, body: Json): void {
  const text = JSON.stringify(body);
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(text) });
  response.end(text);
}

export function writeRefusal(response: ServerResponse, { code, message, parameters }: Refusal): void {
  if (parameters?.retry_after) response.setHeader('retry-after', parameters.retry_after);
  writeJson(response, code, { ok: false, error_code: code, description: message, parameters });
}

function writeProxyPage(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/html' });
  response.end(`<html><head><title>${status} ${text}</title></head><body><h1>${status} ${text}</h1></body></html>`);
}

export function writeFailure(
  response: ServerResponse,
  kind: Exclude<Failure['with'], 'late'>,
  { retryAfter = 1, description, parameters }: Failure,
): void {
  if (kind === 'hang') return;
  if (kind === 'reset') {
    // A TLS socket cannot send a bare reset.
    if (response.socket instanceof Socket && !('encrypted' in response.socket)) response.socket.resetAndDestroy();
    else response.destroy();
  } else if (kind === 'html') {
    writeProxyPage(response, 502, 'Bad Gateway');
  } else if (kind === 504) {
    writeProxyPage(response, 504, 'Gateway Time-out');
  } else if (kind === 429) {
    writeRefusal(
      response,
      new Refusal(429, `Too Many Requests: retry after ${retryAfter}`, { retry_after: retryAfter }),
    );
  } else {
    writeRefusal(response, new Refusal(kind, description ?? DESCRIPTIONS[kind] ?? 'Error', parameters));
  }
}
