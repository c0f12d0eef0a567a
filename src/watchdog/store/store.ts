import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Clock, readClock } from '../../system/clock.ts';
import { describeError, UserError } from '../../system/errors.ts';
import { attempt, listFolder, makePrivateFolder } from '../../system/files.ts';
import { waitForLock } from '../../system/lock.ts';
import { log } from '../../system/log.ts';
import { emptyState, type State } from '../model/state.ts';
import { restoreFromMarkers, syncMarkers } from './markers.ts';
import { keepCorruptState, readState, writeState } from './state-file.ts';

/** The state, open for changing. */
export interface Store {
  dir: string;
  state: State;
  /** When it was opened. */
  clock: Clock;
  save(): void;
}

export class Busy extends UserError {}

export function peekState(dir: string): { state: State; clock: Clock; isCorrupt: boolean } {
  const { state: stored, isCorrupt } = readState(dir);
  const clock = readClock(stored?.clock);
  const state = stored ?? { ...emptyState(), clock };
  if (!stored) restoreFromMarkers(dir, state, clock);
  return { state, clock, isCorrupt };
}

/** Logs an error when it appears, changes or ends, and not on every tick in between. */
export function trackError(state: State, source: string, problem: string | undefined): void {
  if (state.errors[source] === problem) return;
  log(problem ? 'error' : 'notice', `${source}: ${problem ?? 'works again'}`);
  if (problem) state.errors[source] = problem;
  else delete state.errors[source];
}

/** For side work whose failure must not stop a tick. */
export async function tracked(state: State, source: string, work: () => unknown): Promise<void> {
  try {
    await work();
    trackError(state, source, undefined);
  } catch (error) {
    trackError(state, source, describeError(error).replace(/\.\d+\.tmp/g, ''));
  }
}

function save({ dir, state }: Store): void {
  const { problem } = writeState(dir, state);
  if (state.errors.state !== problem) {
    trackError(state, 'state', problem);
    writeState(dir, state);
  }
  attempt(() => syncMarkers(dir, state));
}

/** What a writer that was killed left behind. */
function removeHalfWritten(dir: string): void {
  for (const name of listFolder(dir)) {
    if (/^mcp-watchdog-.*\.\d+\.tmp$/.test(name)) attempt(() => rmSync(join(dir, name)));
  }
}

/** Runs `work` as the only writer. Throws Busy when another has not finished in `waitMs`. */
export async function withStore<T>(dir: string, waitMs: number, work: (store: Store) => T | Promise<T>): Promise<T> {
  makePrivateFolder(dir);
  const unlock = await waitForLock(dir, 'state', waitMs);
  if (!unlock) throw new Busy('Another mcp-watchdog is still at work on the state. Try again in a moment.');
  try {
    removeHalfWritten(dir);
    const { state, clock, isCorrupt } = peekState(dir);
    if (isCorrupt)
      log('warning', `the state file was corrupt and is kept as ${keepCorruptState(dir)}; going on from the markers`);
    let saved = '';
    const saveIfChanged = (): void => {
      if (JSON.stringify(store.state) === saved) return;
      save(store);
      saved = JSON.stringify(store.state);
    };
    const store: Store = { dir, state, clock, save: saveIfChanged };
    return await work(store);
  } finally {
    unlock();
  }
}
