import { basename, dirname } from 'node:path';
import { realPath } from '../../config/channel.ts';
import { findAllSessions } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { searchProcesses } from '../../system/process-search.ts';
import { type Candidate, isUsersSession, toCandidates } from './candidates.ts';

export interface UnwatchedSession {
  /** A name that is free and valid for `[sessions.NAME]`. */
  name: string;
  dir: string;
  /** Its claude. */
  pid: number;
}

/** Named after the project, for a folder such as `<project>/.telegram`. */
function suggestName(dir: string, taken: Set<string>): string {
  const folder = /^\.?telegram$/.test(basename(dir)) ? basename(dirname(dir)) : basename(dir);
  const base = folder.replace(/[^\w.-]+/g, '-').replace(/^\W+|-$/g, '') || 'session';
  let name = base;
  for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
  return name;
}

/** This user's running Telegram sessions whose folder is neither watched nor ignored. */
export async function findUnwatched(
  settings: Settings,
  { uid, candidates }: { uid?: number; candidates?: Candidate[] } = {},
): Promise<UnwatchedSession[]> {
  const sessions = findAllSessions(settings);
  const dirs = new Set(sessions.map(({ dir }) => realPath(dir)));
  const names = new Set(sessions.map(({ name }) => name));
  const claudes = candidates ?? toCandidates(await searchProcesses(['claude', 'server.ts']));
  return claudes.flatMap((claude) => {
    if (!isUsersSession(claude, settings, uid) || dirs.has(claude.dir)) return [];
    const { dir, pid } = claude;
    const name = suggestName(dir, names);
    dirs.add(dir);
    names.add(name);
    return { name, dir, pid };
  });
}
