import { attempt } from './files.ts';
import { findAlive, type ProcessId } from './process.ts';

/** Checks once more that the pid is still that process. Answers whether the signal was sent. */
export function killProcess(id: ProcessId): boolean {
  return attempt(() => findAlive(id) !== undefined && process.kill(id.pid, 'SIGKILL')) ?? false;
}
