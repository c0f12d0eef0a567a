import { SECOND } from './duration.ts';
import { attempt } from './files.ts';
import { findAlive, type ProcessId } from './process.ts';
import { until } from './wait.ts';

/** Time for a program to run its exit hooks. */
const TIME_TO_EXIT = 5 * SECOND;

/** Checks once more that the pid is still that process. Returns whether the signal was sent. */
export function sendSignal(id: ProcessId, signal: NodeJS.Signals): boolean {
  return attempt(() => findAlive(id) !== undefined && process.kill(id.pid, signal)) ?? false;
}

export const killProcess = (id: ProcessId): boolean => sendSignal(id, 'SIGKILL');

/** Asks it to exit, and kills it if it does not. Returns whether it is gone. */
export async function endProcess(id: ProcessId): Promise<boolean> {
  const isGone = (): boolean => findAlive(id) === undefined;
  // A suspended process acts on SIGTERM only once it is continued.
  if (sendSignal(id, 'SIGTERM')) sendSignal(id, 'SIGCONT');
  if (await until(isGone, TIME_TO_EXIT, 20)) return true;
  killProcess(id);
  return until(isGone, SECOND, 20);
}
