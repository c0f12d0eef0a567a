import * as z from 'zod/mini';
import { parseJson } from '../../system/files.ts';
import { lenient } from '../../system/lenient.ts';
import { failure, type Result } from '../../system/result.ts';
import { cause } from './lexicon.ts';
import type { Relay } from './relay.ts';
import { SERVER_NAME } from './tools.ts';

/** One line of `--output-format stream-json`. */
const Event = z.object({
  type: z.string(),
  subtype: lenient(z.string()),
  mcp_servers: lenient(z.array(z.object({ name: z.string(), status: z.string() }))),
  error: lenient(z.string()),
  is_error: lenient(z.boolean()),
  result: lenient(z.string()),
  errors: lenient(z.array(z.string())),
  permission_denials: lenient(z.array(z.object({ tool_name: z.string() }))),
});

/** In characters. An event can hold a whole file or image that Claude has read. */
export const LONGEST_LINE = 32 * 2 ** 20;

/** What a task's claude printed, and how it ended. */
export interface RunReport {
  /** A code or a signal's name. Absent when claude had to be ended. */
  exit?: number | string;
  stderr: string;
  /** The last line of stdout that was no event. */
  stray?: string;
  /** A line of stdout was longer than LONGEST_LINE. */
  isOverLimit?: boolean;
  hasTool?: boolean;
  /** The kind of the API's error, until it answers again. */
  apiTrouble?: string;
  result?: z.infer<typeof Event>;
}

const LOGGED_OUT = /\/login|not logged in|invalid api key|authentication_(error|failed)|oauth token/i;

export function noteEvent(report: RunReport, line: string): void {
  const event = parseJson(line, Event);
  if (!event && line.trim()) report.stray = line;
  if (event?.type === 'result') report.result = event;
  if (event?.type === 'assistant' || event?.subtype === 'api_retry') report.apiTrouble = event.error;
  if (event?.mcp_servers) {
    report.hasTool = event.mcp_servers.some(({ name, status }) => name === SERVER_NAME && status === 'connected');
  }
}

/** A run went well if claude reported no error and its messages reached the owner. */
export function judgeRun(report: RunReport, { sent, last }: Pick<Relay, 'sent' | 'last'>): Result {
  const { exit, result, stderr, stray, apiTrouble } = report;
  if (report.isOverLimit) return failure(cause.tooMuchOutput(LONGEST_LINE / 2 ** 20));
  const error = result?.is_error ? result.result || result.errors?.join(' ') || result.subtype || '' : undefined;
  if (error !== undefined || exit) {
    const said = error ?? (stderr.trim() || stray || '');
    if (apiTrouble === 'authentication_failed' || LOGGED_OUT.test(said)) return failure(cause.loggedOut(said));
    return failure(error === undefined ? cause.exited(exit, said) : cause.claudeSaid(error));
  }
  if (!last.ok) return failure(cause.undelivered(last.reason));
  if (sent > 0) return { ok: true };
  if (report.hasTool === false) return failure(cause.noTool);
  const denied = new Set(result?.permission_denials?.map(({ tool_name }) => tool_name));
  return failure(denied.size > 0 ? cause.denied([...denied]) : cause.silent);
}
