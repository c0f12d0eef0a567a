import { lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { describeError, UserError } from '../../system/errors.ts';
import { attempt, parseJson, readText, writeAtomically } from '../../system/files.ts';
import { STATE_VERSION, State } from '../model/state.ts';
import { migrateState, StateV1 } from './migrate-state.ts';

const Versioned = z.object({ version: z.number() });

const stateFile = (stateDir: string): string => join(stateDir, 'mcp-watchdog-state.json');

export const SPARE_DIR = `/dev/shm/mcp-watchdog-${process.getuid?.()}`;

/** Where the state goes while its disk is full: in memory, at a place that the unit and the CLI both find. */
function spareFile(stateDir: string): string {
  return join(SPARE_DIR, `${stateDir.replace(/\W/g, '_').slice(-200)}.json`);
}

/** Anyone may make a folder in /dev/shm, so ours is trusted only when it is private. */
function isSparePrivate(): boolean {
  const stats = lstatSync(SPARE_DIR, { throwIfNoEntry: false });
  return Boolean(stats?.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0);
}

/** Throws when a file comes from a later release, which this one would damage. */
function refuseNewer(text: string | undefined, path: string): void {
  const version = parseJson(text, Versioned)?.version ?? 0;
  if (version > STATE_VERSION)
    throw new UserError(
      `${path} has format ${version}, and this release reads ${STATE_VERSION}. Upgrade mcp-watchdog.`,
    );
}

/** Several times what 1,000 sessions with full outboxes need. */
const MOST_BYTES = 128 * 2 ** 20;

function parseState(text: string | undefined): State | undefined {
  const stored = attempt(() => JSON.parse(text ?? ''));
  const old = stored?.version === 1 ? StateV1.safeParse(stored).data : undefined;
  return State.safeParse(old ? migrateState(old) : stored).data;
}

/** `state` is undefined when there is none, or when it is corrupt. */
export function readState(stateDir: string): { state?: State; isCorrupt: boolean } {
  const text = readText(stateFile(stateDir), MOST_BYTES);
  const main = parseState(text);
  if (!main) refuseNewer(text, stateFile(stateDir));
  const spare = isSparePrivate() ? parseState(readText(spareFile(stateDir), MOST_BYTES)) : undefined;
  const state = spare && spare.serial > (main?.serial ?? -1) ? spare : main;
  return { state, isCorrupt: !state && text !== undefined };
}

export function keepCorruptState(stateDir: string): string {
  const copy = `${stateFile(stateDir)}.corrupt`;
  attempt(() => renameSync(stateFile(stateDir), copy));
  return copy;
}

/** `problem` is set when only the spare could be written. Throws when nothing could. */
export function writeState(stateDir: string, state: State): { problem?: string } {
  state.serial++;
  const text = `${JSON.stringify(state)}\n`;
  const spare = spareFile(stateDir);
  try {
    writeAtomically(stateFile(stateDir), text);
    if (isSparePrivate()) rmSync(spare, { force: true });
    return {};
  } catch (error) {
    const problem = `cannot write ${stateFile(stateDir)}: ${describeError(error).split(',')[0]}`;
    const isSaved = attempt(() => {
      mkdirSync(SPARE_DIR, { recursive: true, mode: 0o700 });
      if (isSparePrivate()) writeAtomically(spare, text);
      return isSparePrivate();
    });
    if (!isSaved)
      throw new UserError(
        `The watchdog ${problem}. Without its state it would repeat alerts and restarts, so it stops.`,
      );
    return { problem: `${problem}; keeping the state in ${spare} meanwhile` };
  }
}
