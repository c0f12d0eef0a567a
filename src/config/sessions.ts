import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describeError, UserError } from '../system/errors.ts';
import { listFolder, unlessMissing } from '../system/files.ts';
import { readAccess, readPollerToken, readToken } from './channel.ts';
import type { Fault } from './faults.ts';
import { suggestNearest } from './nearest.ts';
import type { Settings } from './settings.ts';

type Table = NonNullable<Settings['sessions']>[string];

export interface Session {
  name: string;
  dir: string;
  /** The token that its poller uses: from the poller's environment, else from .env. */
  token?: string;
  /** Why its .env or access.json was refused. */
  problem?: string;
  allowFrom: string[];
  /** The first id that all sessions allow, else this session's own first. */
  owner?: string;
  /** False for a poller that runs by itself, such as `mcp-watchdog mcp`. */
  hasClaude: boolean;
  /** Faults that are not checked. */
  off: Fault[];
  /** The general settings, overridden by the session's own table. */
  settings: Settings & Table;
}

/** The general start script starts a claude, so it is no use to a session that has none. */
export function hasStartScript(session: Session, general: Settings): boolean {
  return session.hasClaude || session.settings.start_script !== general.start_script;
}

function channelsDir(settings: Settings): string {
  return join(settings.claude_config_dir, 'channels');
}

function isSessionFolder(dir: string): boolean {
  try {
    const hasFile = ['.env', 'bot.pid'].some((file) => unlessMissing(() => lstatSync(`${dir}/${file}`)));
    return hasFile || readPollerToken(dir) !== undefined;
  } catch {
    return true; // Unreadable: better reported as UNKNOWN than overlooked.
  }
}

function findFolders(settings: Settings, known: string[]): Map<string, string> {
  const root = channelsDir(settings);
  const tables = Object.entries(settings.sessions ?? {});
  const folders = new Map<string, string>();
  let entries: string[];
  try {
    entries = listFolder(root);
  } catch (error) {
    throw new UserError(`Cannot list the sessions in ${root}: ${describeError(error)}`);
  }
  for (const folder of entries.filter((each) => /^telegram(-.+)?$/.test(each)).sort()) {
    const dir = join(root, folder);
    const usual = folder === 'telegram' ? 'cc' : folder.slice('telegram-'.length);
    const name = folders.has(usual) ? folder : usual;
    const isRenamed = tables.some(([, table]) => table.dir === dir);
    if (!isRenamed && (isSessionFolder(dir) || known.includes(name))) folders.set(name, dir);
  }
  for (const [name, { dir }] of tables) {
    if (!dir) continue;
    const displaced = folders.get(name);
    if (displaced) folders.set(basename(displaced), displaced);
    folders.set(name, dir);
  }
  return folders;
}

export function faultsOff(...layers: Pick<Table, 'disable' | 'enable'>[]): Fault[] {
  return layers.reduce(
    (off, { disable = [], enable = [] }) => [...off.filter((fault) => !enable.includes(fault)), ...disable],
    [] as Fault[],
  );
}

function describeSession(name: string, dir: string, settings: Settings): Session {
  const table = settings.sessions?.[name] ?? {};
  const hasClaude = table.claude ?? true;
  let problem: string | undefined;
  const read = <T>(reader: (dir: string) => T): T | undefined => {
    try {
      return reader(dir);
    } catch (error) {
      // A file that we may not read is often readable for the plugin, whose poller can still be watched.
      if (error instanceof UserError) problem = error.message;
      return undefined;
    }
  };
  const tokenInFile = read(readToken);
  const allowFrom = read(readAccess)?.allowFrom ?? [];
  return {
    name,
    dir,
    token: readPollerToken(dir) ?? tokenInFile,
    problem,
    allowFrom,
    hasClaude,
    off: faultsOff(settings, table),
    // The shared start script starts a claude, which is no cure for a session that has none.
    settings: { ...settings, ...(!hasClaude && !table.start_script && { action: 'notify' }), ...table },
  };
}

/** Those with `ignore = true` included. */
export function findAllSessions(settings: Settings, known: string[] = []): Session[] {
  return [...findFolders(settings, known)].map(([name, dir]) => describeSession(name, dir, settings));
}

/** `known` names stay sessions while their folder exists: a poller removes its bot.pid as it exits. */
export function findSessions(settings: Settings, known: string[] = []): Session[] {
  const sessions = findAllSessions(settings, known).filter((session) => !session.settings.ignore);
  const lists = sessions.map((session) => session.allowFrom).filter((ids) => ids.length > 0);
  const shared = lists[0]?.find((id) => lists.every((ids) => ids.includes(id)));
  return sessions.map((session) => ({ ...session, owner: shared ?? session.allowFrom[0] }));
}

export function noSessionsFound(settings: Settings): string {
  return `No sessions found: looked in ${channelsDir(settings)} for folders named telegram or telegram-* with a .env or a bot.pid, and for [sessions.NAME] in ${settings.configFile}.`;
}

export function sessionNamed(name: string, sessions: Session[]): Session {
  const session = sessions.find((each) => each.name === name);
  if (session) return session;
  const names = sessions.map((each) => each.name);
  throw new UserError(
    `There is no session "${name}".${suggestNearest(name, names)} Sessions: ${names.join(', ') || 'none'}.`,
  );
}
