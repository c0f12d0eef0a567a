import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { FAULT_NAMES } from '../../config/fault-names.ts';
import { parseJson, readText, writeAtomically } from '../../system/files.ts';
import type { Episode } from '../incident/decide.ts';
import { REPAIR_STEPS } from '../model/state.ts';

/** About 15,000 incidents. Past it, the oldest quarter goes. */
const MOST_BYTES = 4 * 2 ** 20;
const yes = z.optional(z.boolean());
const Line = z.object({
  version: z.literal(1),
  subject: z.string(),
  id: z.string(),
  from: z.number(),
  to: z.number(),
  faults: z.array(z.enum(FAULT_NAMES)),
  detail: z.string(),
  repairs: z.array(z.object({ step: z.enum(REPAIR_STEPS), ok: yes, byHand: yes })),
});

const fileIn = (stateDir: string): string => join(stateDir, 'mcp-watchdog-history.jsonl');

export function appendHistory(stateDir: string, episodes: Episode[]): void {
  if (episodes.length === 0) return;
  const file = fileIn(stateDir);
  // The newline goes first, so that a line cut short by a crash cannot spoil the next.
  appendFileSync(file, episodes.map((episode) => `\n${JSON.stringify({ version: 1, ...episode })}`).join(''), {
    mode: 0o600,
  });
  if (statSync(file).size <= MOST_BYTES) return;
  const text = readText(file) ?? '';
  writeAtomically(file, text.slice(text.indexOf('\n', text.length / 4)));
}

/** Incidents that ended at or after `sinceWall`, oldest first. One that a crash made us write twice comes once. */
export function readHistory(stateDir: string, sinceWall: number): Episode[] {
  const episodes = new Map<string, Episode>();
  for (const line of (readText(fileIn(stateDir)) ?? '').split('\n')) {
    const episode = line ? parseJson(line, Line) : undefined;
    if (episode && episode.to >= sinceWall) episodes.set(`${episode.subject} ${episode.id}`, episode);
  }
  return [...episodes.values()];
}
