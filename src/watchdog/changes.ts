import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../system/files.ts';
import { findAlive } from '../system/process.ts';
import { WAKE_FILE, watchedFiles, watchedProcesses } from './act/report/waker.ts';
import type { Look } from './look.ts';

/** The kernel stamps files by a clock that lags the wall clock by up to this much. */
const STAMP_LAG_MS = 10;

const modifiedWall = (file: string): number | undefined =>
  attempt(() => statSync(file, { throwIfNoEntry: false })?.mtimeMs);

/** Call it just before a look, which answers every wake-up so far. */
export function clearWakeUp(stateDir: string): void {
  const file = join(stateDir, WAKE_FILE);
  if (existsSync(file)) attempt(() => rmSync(file));
}

/**
 * A cheap test of whether a look that began at `lookedWall` is out of date: a claude or a poller has exited, a
 * bot.pid has changed, or a wake-up has arrived. It also notices what happened while that tick was still running.
 */
export function changeDetector(stateDir: string, { sessions, snapshots }: Look, lookedWall: number): () => boolean {
  const stamps = watchedFiles(stateDir, sessions).map((file) => ({ file, wall: modifiedWall(file) }));
  // A stamp in the future dates from before the clock was set back.
  const changedMeanwhile = stamps.some(({ wall = 0 }) => wall > lookedWall - STAMP_LAG_MS && wall < Date.now() + 1);
  const processes = watchedProcesses(snapshots);
  return () =>
    changedMeanwhile ||
    stamps.some(({ file, wall }) => modifiedWall(file) !== wall) ||
    processes.some((each) => attempt(() => !findAlive(each)));
}
