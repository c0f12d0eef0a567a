import { readdirSync, readFileSync } from 'node:fs';
import { waitFor } from '../wait.ts';

/** Empty when the file is missing or its process has gone. */
export function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

const statFields = (pid: number): string[] => readOrEmpty(`/proc/${pid}/stat`).split(') ')[1]?.split(' ') ?? [];

export const parentOf = (pid: number): number => Number(statFields(pid)[1]);

/** A zombie is not alive. */
export const isAlive = (pid: number): boolean => !'ZX'.includes(statFields(pid)[0] ?? 'X');

/** Resolves once the signal has taken effect, for those that stop or end a stand-in. */
export async function signal(pid: number, name: 'SIGKILL' | 'SIGTERM' | 'SIGSTOP' | 'SIGCONT'): Promise<void> {
  process.kill(pid, name);
  if (name === 'SIGSTOP') await waitFor(() => statFields(pid)[0] === 'T');
  else if (name !== 'SIGCONT') await waitFor(() => !isAlive(pid));
}

/** Kills the processes that inherited this variable, which must be unique to the caller. */
export async function killHeirsOf(variable: string): Promise<void> {
  const killed = new Set<number>();
  await waitFor(() => {
    const pids = readdirSync('/proc').map(Number).filter(Boolean);
    for (const pid of pids.filter((id) => readOrEmpty(`/proc/${id}/environ`).split('\0').includes(variable))) {
      killed.add(pid);
      process.kill(pid, 'SIGKILL');
    }
    const isQuiet = killed.size === 0;
    for (const pid of killed) if (!isAlive(pid)) killed.delete(pid);
    return isQuiet;
  });
}
