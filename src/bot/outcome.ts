import * as z from 'zod/mini';
import { parseJson } from '../system/files.ts';
import { lenient } from '../system/lenient.ts';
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

export interface Outcome {
  /** A code or a signal's name. Absent when claude had to be ended. */
  exit?: number | string;
  stderr: string;
  /** The last line of stdout that was no event. */
  stray?: string;
  hasTool?: boolean;
  /** The kind of the API's error, until it answers again. */
  apiTrouble?: string;
  result?: z.infer<typeof Event>;
}

const LOGGED_OUT = /\/login|not logged in|invalid api key|authentication_(error|failed)|oauth token/i;

export function noteEvent(outcome: Outcome, line: string): void {
  const event = parseJson(line, Event);
  if (!event && line.trim()) outcome.stray = line;
  if (event?.type === 'result') outcome.result = event;
  if (event?.type === 'assistant' || event?.subtype === 'api_retry') outcome.apiTrouble = event.error;
  if (event?.mcp_servers) {
    outcome.hasTool = event.mcp_servers.some(({ name, status }) => name === SERVER_NAME && status === 'connected');
  }
}

/** Undefined for a run that went well and was heard from. */
export function whyFailed(outcome: Outcome, { sent, problem }: Pick<Relay, 'sent' | 'problem'>): string | undefined {
  const { exit, result, stderr, stray, apiTrouble } = outcome;
  const error = result?.is_error ? result.result || result.errors?.join(' ') || result.subtype || '' : undefined;
  if (error !== undefined || exit) {
    const said = error ?? (stderr.trim() || stray || '');
    if (apiTrouble === 'authentication_failed' || LOGGED_OUT.test(said)) return cause.loggedOut(said);
    return error === undefined ? cause.exited(exit, said) : cause.claudeSaid(error);
  }
  if (problem) return cause.undelivered(problem);
  if (sent > 0) return undefined;
  if (outcome.hasTool === false) return cause.noTool;
  const denied = new Set(result?.permission_denials?.map(({ tool_name }) => tool_name));
  return denied.size > 0 ? cause.denied([...denied]) : cause.silent;
}
