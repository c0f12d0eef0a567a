import { SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { findAlive, type Process, readEnviron } from '../system/process.ts';
import { allProcesses } from '../system/process-search.ts';
import { killProcess, sendSignal } from '../system/signal.ts';
import { until } from '../system/wait.ts';

/** Inherited by all that a task or a login starts. A process group would not do: claude gives each shell its own. */
export const PROCESS_MARK = 'MCP_WATCHDOG_TASK';
const GRACE = 2 * SECOND;

/** The processes that carry the mark, and their descendants, which may have cleared their environment. */
function findMarkedProcesses(mark: string, root?: Process): Process[] {
  const all = allProcesses().filter(({ pid }) => pid !== process.pid);
  const rootPid = findAlive(root)?.pid;
  const tree = new Set(
    all.filter(({ pid }) => pid === rootPid || attempt(() => readEnviron(pid)[PROCESS_MARK]) === mark),
  );
  for (const { pid } of tree) {
    for (const each of all) if (each.ppid === pid || each.group === pid) tree.add(each);
  }
  return [...tree];
}

/** A claude that still runs first gets a moment to finish its writes: it shares its login files with every session. */
export async function endMarkedProcesses(mark: string, claude?: Process): Promise<void> {
  const before = findMarkedProcesses(mark, claude);
  if (before.length === 0) return;
  if (claude && sendSignal(claude, 'SIGTERM')) await until(() => !findAlive(claude), GRACE, 25);
  const killRest = (): Process[] => [...findMarkedProcesses(mark, claude), ...before].filter(killProcess);
  await until(() => killRest().length === 0, GRACE, 25);
}
