import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, listFolder } from './files.ts';
import { type Process, readArgv, readProcess } from './process.ts';

export interface Found extends Process {
  argv: string[];
}

export function allPids(): number[] {
  return listFolder('/proc').map(Number).filter(Number.isInteger);
}

export const allProcesses = (): Process[] => allPids().flatMap((pid) => attempt(() => readProcess(pid)) ?? []);

/** Children first, then their children. It reads /proc and starts no program. */
export function descendantsOf(parent: Process, depth: number): Found[] {
  const all = allProcesses();
  const below = (parents: Process[], levels: number): Process[] => {
    const children = levels > 0 ? all.filter(({ ppid }) => parents.some(({ pid }) => pid === ppid)) : [];
    return children.length > 0 ? [...children, ...below(children, levels - 1)] : [];
  };
  return below([parent], depth).map((each) => ({ ...each, argv: attempt(() => readArgv(each.pid)) ?? [] }));
}

/** Processes whose command line holds one of these words. Their facts come from /proc. */
export async function searchProcesses(words: string[]): Promise<Found[]> {
  const { default: findProcess } = await import('find-process');
  const pattern = new RegExp(words.map((word) => word.replace(/\W/g, '\\$&')).join('|'));
  const listed = await Promise.race([
    findProcess('name', pattern).catch(() => undefined),
    sleep(4000, undefined, { ref: false }),
  ]);
  // ps may be missing, and find-process gives up on 2 MiB of output. Neither may pass for "nothing is running".
  const pids = listed?.map(({ pid }) => pid) ?? allPids();
  return pids.flatMap((pid) => {
    const argv = attempt(() => readArgv(pid)) ?? [];
    const found = pattern.test(argv.join(' ')) && readProcess(pid);
    return found ? { ...found, argv } : [];
  });
}
