import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { attempt, unlessMissing } from './files.ts';

/** A pid alone names no process: the kernel reuses it. */
export interface ProcessId {
  pid: number;
  /** Clock ticks after boot, as field 22 of /proc/PID/stat. */
  start: number;
}

export interface Process extends ProcessId {
  comm: string;
  state: string;
  ppid: number;
  group: number;
  tty: number;
  foregroundGroup: number;
  rssPages: number;
}

/** USER_HZ is 100 on every architecture that Node runs on. */
export const MS_PER_TICK = 10;

export function parseStat(line: string): Process | undefined {
  // The name may itself hold spaces and parentheses, so only the last ")" ends it.
  const [, pid, comm, rest] = /^(\d+) \((.*)\) (\S .*)$/s.exec(line) ?? [];
  const fields = rest?.split(' ') ?? [];
  const field = (position: number): number => Number(fields[position - 3]);
  if (comm === undefined || ![4, 5, 7, 8, 22, 24].every((position) => Number.isFinite(field(position))))
    return undefined;
  return {
    pid: Number(pid),
    comm,
    state: fields[0] ?? '',
    ppid: field(4),
    group: field(5),
    tty: field(7),
    foregroundGroup: field(8),
    start: field(22),
    rssPages: field(24),
  };
}

function readProcFile(pid: number, file: string): string | undefined {
  return unlessMissing(() => readFileSync(`/proc/${pid}/${file}`, 'utf8'));
}

/** Undefined when it is gone or a zombie. Throws when /proc refuses, which is no sign of death. */
export function readProcess(pid: number): Process | undefined {
  const found = parseStat(readProcFile(pid, 'stat') ?? '');
  return found && !'ZX'.includes(found.state) ? found : undefined;
}

export function isSame(a: ProcessId | undefined, b: ProcessId | undefined): boolean {
  return a !== undefined && a.pid === b?.pid && a.start === b.start;
}

/** That very process, if it still lives. */
export function findAlive(id: ProcessId | undefined): Process | undefined {
  const found = id && readProcess(id.pid);
  return isSame(id, found) ? found : undefined;
}

export function isStopped({ state }: Process): boolean {
  return state === 'T';
}

export function readArgv(pid: number): string[] {
  return (readProcFile(pid, 'cmdline') ?? '').replace(/\0$/, '').split('\0');
}

/** Holds credentials: take what is needed, and keep nothing else. */
export function readEnviron(pid: number): Record<string, string | undefined> {
  const env: Record<string, string> = {};
  for (const entry of (readProcFile(pid, 'environ') ?? '').split('\0')) {
    const at = entry.indexOf('=');
    if (at > 0) env[entry.slice(0, at)] = entry.slice(at + 1);
  }
  return env;
}

export function readUid(pid: number): number {
  return Number(/^Uid:\s+(\d+)/m.exec(readProcFile(pid, 'status') ?? '')?.[1]);
}

export function readLink(pid: number, name: string): string | undefined {
  return unlessMissing(() => readlinkSync(`/proc/${pid}/${name}`));
}

export function socketInode(pid: number, fd: number | string): number | undefined {
  return Number(/^socket:\[(\d+)\]$/.exec(readLink(pid, `fd/${fd}`) ?? '')?.[1]) || undefined;
}

export function socketInodes(pid: number): number[] {
  const fds = unlessMissing(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  return [...new Set(fds.flatMap((fd) => socketInode(pid, fd) ?? []))];
}

/** Parent first. */
export function ancestorsOf(child: Process, depth: number): Process[] {
  const parent = depth > 0 && child.ppid > 0 ? readProcess(child.ppid) : undefined;
  return parent ? [parent, ...ancestorsOf(parent, depth - 1)] : [];
}

export function isBelow(child: Process, ancestor: ProcessId | undefined, depth: number): boolean {
  return ancestorsOf(child, depth).some((each) => isSame(each, ancestor));
}

/** Its pid in each pid namespace from ours to its own. */
export function namespacePids(pid: number): number[] {
  return (
    /^NSpid:\s+(.*)/m
      .exec(readProcFile(pid, 'status') ?? '')?.[1]
      ?.split(/\s+/)
      .map(Number) ?? [pid]
  );
}

/** Whether `path`, as that process sees it, is our `ourPath`. Undefined when either cannot be looked at. */
export function isSameFolder(pid: number, path: string, ourPath: string): boolean | undefined {
  return attempt(() => {
    const [theirs, ours] = [statSync(`/proc/${pid}/root${path}`), statSync(ourPath)];
    return theirs.dev === ours.dev && theirs.ino === ours.ino;
  });
}

/** A container has pids or a root folder of its own, so the pids and paths that it names are not ours. */
export function isInContainer(pid: number): boolean {
  return namespacePids(pid).length > 1 || isSameFolder(pid, '/', '/') === false;
}
