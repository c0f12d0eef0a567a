import { existsSync, mkdirSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '../system/duration.ts';
import { attempt, listFolder } from '../system/files.ts';
import { findAlive, readProcess } from '../system/process.ts';
import { type Event, isGroup } from './event.ts';

// One file per event, so hooks need no lock and the writer deletes exactly what it has read. The name,
// <session>.<time>.<pid>.v1.<role>, tells from one listing who has a card and how much that card may show.
const NAME = /^([\w-]+)\.(\d+)\.(\d+)\.v1\.(private|group|event|writer)$/;

export interface SpoolFile {
  name: string;
  session: string;
  at: number;
  pid: number;
  /** A Telegram prompt is `private` or `group`. A `writer` file is empty, and its time is that process's start. */
  role: string;
}

export function spoolDir(stateDir: string): string {
  return join(stateDir, 'progress');
}

export function listSpool(dir: string, except?: Map<string, unknown>): SpoolFile[] {
  return listFolder(dir).flatMap((name) => {
    if (except?.has(name)) return [];
    const [, session, at, pid, role] = NAME.exec(name) ?? [];
    return session && role ? { name, session, at: Number(at), pid: Number(pid), role } : [];
  });
}

export function sessionsWithCards(files: SpoolFile[]): Set<string> {
  return new Set(files.filter(({ role }) => role === 'private' || role === 'group').map(({ session }) => session));
}

export function addEvent(dir: string, session: string, event: Event): void {
  const origin = event.kind === 'prompt' ? event.origin : undefined;
  const role = origin ? (isGroup(origin) ? 'group' : 'private') : 'event';
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  writeFileSync(join(dir, `${session}.${event.at}.${process.pid}.v1.${role}`), JSON.stringify(event), { mode: 0o600 });
}

/** Undefined while the file is still being written. */
export function readEvent(dir: string, name: string): Event | undefined {
  return attempt(() => JSON.parse(readFileSync(join(dir, name), 'utf8')));
}

export function removeFiles(dir: string, names: string[]): void {
  for (const name of names) attempt(() => unlinkSync(join(dir, name)));
}

/** Lets hooks know of a writer without trying its lock, which costs a tenth of a Node start. Returns the file's name. */
export function markWriter(dir: string, session: string, pid: number): string {
  const name = `${session}.${readProcess(pid)?.start ?? 0}.${pid}.v1.writer`;
  attempt(() => writeFileSync(join(dir, name), '', { mode: 0o600 }));
  return name;
}

export function isLiveWriter(dir: string, { role, name, pid, at }: SpoolFile): boolean {
  return role === 'writer' && existsSync(join(dir, name)) && findAlive({ pid, start: at }) !== undefined;
}

/** An event with no card is kept only in case it overtook its prompt. */
export function dropUnclaimed(dir: string, files: SpoolFile[]): void {
  const claimed = sessionsWithCards(files);
  const stale = files.filter(({ session, at }) => !claimed.has(session) && Math.abs(Date.now() - at) > MINUTE / 2);
  for (const file of stale) if (!isLiveWriter(dir, file)) removeFiles(dir, [file.name]);
}
