import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson, readText, writeAtomically } from '../../system/files.ts';
import { Episode } from '../model/episode.ts';
import type { State } from '../model/state.ts';

/** About 15,000 incidents. Past it, the oldest quarter goes. */
const MOST_BYTES = 4 * 2 ** 20;
/** A file this large may have been trimmed. */
const TRIMMED_BYTES = 0.7 * MOST_BYTES;
const Line = z.lazy(() => z.extend(Episode.def.getter(), { version: z.literal(1), to: z.number() }));

const fileIn = (stateDir: string): string => join(stateDir, 'mcp-watchdog-history.jsonl');
const readLines = (file: string): string => readText(file, 4 * MOST_BYTES) ?? '';

/** Moves ended incidents from the state to the file. When that fails, as on a full disk, they stay for the next tick. */
export function appendHistory(stateDir: string, state: Pick<State, 'ended'>): void {
  if (state.ended.length === 0) return;
  const file = fileIn(stateDir);
  // The newline goes first, so that a line cut short by a crash cannot spoil the next.
  const lines = state.ended.map((episode) => `\n${JSON.stringify({ version: 1, ...episode })}`);
  appendFileSync(file, lines.join(''), { mode: 0o600 });
  state.ended = [];
  if (statSync(file).size <= MOST_BYTES) return;
  const text = readLines(file);
  writeAtomically(file, text.slice(text.indexOf('\n', text.length / 4)));
}

export interface StoredHistory {
  /** Oldest first. One that a crash made us write twice comes once. */
  episodes: Episode[];
  /** Incidents from before this wall time may have been trimmed away. */
  completeFrom: number;
}

/** The incidents that ended at or after `sinceWall`. */
export function readHistory(stateDir: string, sinceWall: number): StoredHistory {
  const text = readLines(fileIn(stateDir));
  const all = text.split('\n').flatMap((line) => (line && parseJson(line, Line)) || []);
  const recent = new Map(all.filter(({ to }) => to >= sinceWall).map((each) => [`${each.subject} ${each.id}`, each]));
  return {
    episodes: [...recent.values()],
    completeFrom: Buffer.byteLength(text) > TRIMMED_BYTES ? (all[0]?.from ?? 0) : 0,
  };
}
