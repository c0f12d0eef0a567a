import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { channelDirOf } from '../../config/channel.ts';
import { attempt, listFolder } from '../../system/files.ts';
import { type Process, readEnviron, readLink, socketInode } from '../../system/process.ts';
import { allPids, type Found } from '../../system/process-search.ts';
import { readSockets } from '../../system/sockets.ts';
import { claudeAbove } from './claude.ts';
import { isOfficialPlugin, isPollerArgv } from './poller.ts';

const WRITABLE = 0o200;

function hasWriter(pipe: string, reader: number): boolean {
  const writes = (pid: number): boolean =>
    listFolder(`/proc/${pid}/fd`).some(
      (fd) => readLink(pid, `fd/${fd}`) === pipe && (lstatSync(`/proc/${pid}/fd/${fd}`).mode & WRITABLE) !== 0,
    );
  return allPids().some((pid) => pid !== reader && attempt(() => writes(pid)));
}

/** The pollers whose stdin is known to have nobody at its other end. A terminal, or a socket that ss does not show, may have. */
export function withDeadStdin(pollers: Process[]): Process[] {
  const inodeOf = ({ pid }: Process): number => attempt(() => socketInode(pid, 0)) ?? 0;
  const table = readSockets(pollers.map(inodeOf).filter(Boolean));
  return pollers.filter((poller) => {
    const stdin = attempt(() => readLink(poller.pid, 'fd/0')) ?? '';
    if (stdin.startsWith('pipe:')) return !hasWriter(stdin, poller.pid);
    return stdin === '/dev/null' || (table.ok && table.unix.get(inodeOf(poller))?.isAbandoned);
  });
}

/** Plugin pollers that belong to one of these folders, or to another under the `channels` folder, and have no claude and no bot.pid. */
export function findStrays(found: Found[], current: Set<number>, channelDirs: string[], claudeDir: string): Process[] {
  const isOrphan = (process: Found): boolean => {
    const env = readEnviron(process.pid);
    const dir = channelDirOf(env);
    const isOurs = channelDirs.includes(dir) || dirname(dir) === `${claudeDir}/channels`;
    return isOurs && isOfficialPlugin(env) && !claudeAbove(process, claudeDir);
  };
  return withDeadStdin(
    found.filter((each) => isPollerArgv(each.argv) && !current.has(each.pid) && attempt(() => isOrphan(each))),
  );
}
