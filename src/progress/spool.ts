import { existsSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, MINUTE } from '../system/duration.ts';
import { attempt, listFolder, makePrivateFolder, readText } from '../system/files.ts';
import { findAlive, readProcess } from '../system/process.ts';
import { type CardEvent, isGroup } from './event.ts';

// One file per event, so hooks need no lock and the writer deletes exactly what it has read. The name,
// <session>.<time>.<pid>.v1.<role>, lets one listing show which sessions have a card, and in which kind of chat.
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

export function listSpool(dir: string, isWanted: (name: string) => boolean = () => true): SpoolFile[] {
  return listFolder(dir)
    .filter(isWanted)
    .flatMap((name) => {
      const [, session, at, pid, role] = NAME.exec(name) ?? [];
      return session && role ? { name, session, at: Number(at), pid: Number(pid), role } : [];
    });
}

export function sessionsWithCards(files: SpoolFile[]): Set<string> {
  return new Set(files.filter(({ role }) => role === 'private' || role === 'group').map(({ session }) => session));
}

export function addEvent(dir: string, session: string, event: CardEvent): void {
  const origin = event.kind === 'prompt' ? event.origin : undefined;
  const role = origin ? (isGroup(origin) ? 'group' : 'private') : 'event';
  makePrivateFolder(dir);
  writeFileSync(join(dir, `${session}.${event.at}.${process.pid}.v1.${role}`), JSON.stringify(event), { mode: 0o600 });
}

/** Undefined while the file is still being written. */
export function readEvent(dir: string, name: string): CardEvent | undefined {
  return attempt(() => JSON.parse(readText(join(dir, name)) ?? ''));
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

/**
 * Deletes the events of sessions that have no card. Recent ones stay, since their prompt's hook may be late. So does the
 * newest old one of a turn that has not stopped: it shows a message that comes mid-turn that the work is not its own.
 */
export function dropUnusedEvents(dir: string, files: SpoolFile[]): void {
  const withCards = sessionsWithCards(files);
  const age = ({ at }: SpoolFile): number => Math.abs(Date.now() - at);
  const old = files.filter((file) => !withCards.has(file.session) && age(file) > MINUTE / 2);
  const newest = new Map(old.toSorted((a, b) => a.at - b.at).map((file) => [file.session, file]));
  const marksOpenTurn = (file: SpoolFile): boolean =>
    newest.get(file.session) === file && age(file) < DAY && readEvent(dir, file.name)?.kind !== 'stop';
  for (const file of old) if (!marksOpenTurn(file) && !isLiveWriter(dir, file)) removeFiles(dir, [file.name]);
}
