import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson, readText, writeIfChanged } from '../../system/files.ts';

const maybeText = z.optional(z.string());
const Launch = z.object({
  cwd: maybeText,
  conversation: maybeText,
  flags: z.array(z.string()),
  server: z.string(),
  claudeConfigDir: maybeText,
  pane: z.optional(z.object({ socket: z.string(), id: z.string() })),
});
const Launches = z.object({ version: z.literal(1), sessions: z.record(z.string(), Launch) });

/** How a session's claude was started. Flags can hold secrets, so this stays out of the state file. */
export type Launch = z.infer<typeof Launch>;

const fileIn = (stateDir: string): string => join(stateDir, 'mcp-watchdog-launches.json');

export function readLaunches(stateDir: string): Record<string, Launch> {
  return parseJson(readText(fileIn(stateDir)), Launches)?.sessions ?? {};
}

export function rememberLaunches(stateDir: string, seen: Record<string, Launch>): void {
  if (Object.keys(seen).length === 0) return;
  const sessions = { ...readLaunches(stateDir), ...seen };
  writeIfChanged(fileIn(stateDir), `${JSON.stringify({ version: 1, sessions })}\n`);
}
