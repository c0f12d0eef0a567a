import { findAlive, type ProcessId } from '../observe/process.ts';
import { attempt } from '../system/files.ts';

/** Checks once more that the pid is still that process. Answers whether the signal was sent. */
export function killProcess(id: ProcessId): boolean {
  return attempt(() => findAlive(id) !== undefined && process.kill(id.pid, 'SIGKILL')) ?? false;
}
