import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { channelDirOf, realPath } from '../../config/channel.ts';
import type { Settings } from '../../config/settings.ts';
import { attempt, parseJson, readText } from '../../system/files.ts';
import {
  ancestorsOf,
  isInContainer,
  isSame,
  type Process,
  readArgv,
  readEnviron,
  readLink,
  readUid,
} from '../../system/process.ts';
import type { Found } from '../../system/process-search.ts';
import { type ClaudeProcess, claudeArguments, isListener } from './claude-argv.ts';
import { isOfficialPlugin, isPollerArgv, LEVELS_TO_POLLER } from './poller.ts';

/** A claude found by name. */
export interface Candidate extends ClaudeProcess {
  uid: number;
  /** Its channel folder. Undefined when its environment may not be read. */
  dir?: string;
  home?: string;
  isInContainer: boolean;
}

interface PollerLineage {
  pid: number;
  ancestors: Process[];
}

const DirInSettings = z.object({ env: z.object({ TELEGRAM_STATE_DIR: z.string() }) });

/** A settings file's `env` reaches the poller, but does not show in claude's own environment. */
function dirInSettings({ pid, args }: ClaudeProcess): string | undefined {
  const cwd = attempt(() => readLink(pid, 'cwd')) ?? '/';
  const given = args.includes('--settings') ? args[args.indexOf('--settings') + 1] : undefined;
  return [given ?? '{}', '.claude/settings.local.json', '.claude/settings.json']
    .map((source) => (source.startsWith('{') ? source : attempt(() => readText(resolve(cwd, source)))))
    .map((text) => parseJson(text, DirInSettings)?.env.TELEGRAM_STATE_DIR)
    .find(Boolean);
}

/** Its poller's environment says for certain. With no poller, this is the folder that one would get. */
function channelFolder(claude: ClaudeProcess, ownEnv: NodeJS.ProcessEnv, pollers: PollerLineage[]): string {
  const pollerEnv = pollers
    .filter(({ ancestors }) => ancestors.some((ancestor) => isSame(ancestor, claude)))
    .map(({ pid }) => readEnviron(pid))
    .find(isOfficialPlugin);
  const env = pollerEnv ?? { ...ownEnv, TELEGRAM_STATE_DIR: dirInSettings(claude) ?? ownEnv.TELEGRAM_STATE_DIR };
  return realPath(channelDirOf(env));
}

/** Whether it is a Telegram session of the user whose settings these are. */
export function isUsersSession(
  claude: Candidate,
  { home }: Settings,
  uid = process.getuid?.(),
): claude is Candidate & { dir: string } {
  const isUsers = claude.uid === uid && claude.home === home && !claude.isInContainer;
  return isUsers && claude.dir !== undefined && isListener(claude);
}

export function toCandidates(found: Found[]): Candidate[] {
  const pollers = found
    .filter(({ argv }) => isPollerArgv(argv))
    .map((poller) => ({ pid: poller.pid, ancestors: attempt(() => ancestorsOf(poller, LEVELS_TO_POLLER)) ?? [] }));
  const claudes = found.flatMap(({ argv, ...process }) => {
    const args = claudeArguments(argv, process.comm);
    if (!args) return [];
    const claude = { ...process, args };
    const env = attempt(() => readEnviron(claude.pid));
    // While a process exits or replaces its program, its environment is empty or refused, and it has no command line.
    const isGoing = env ? Object.keys(env).length === 0 : attempt(() => readArgv(claude.pid)[0]) === '';
    if (isGoing) return [];
    const dir = env && attempt(() => channelFolder(claude, env, pollers));
    return { ...claude, dir, home: env?.HOME, uid: readUid(claude.pid), isInContainer: isInContainer(claude.pid) };
  });
  // A wrapper script named claude passes its arguments on to the real one.
  const byPid = new Map(claudes.map((claude) => [claude.pid, claude]));
  const wrappers = claudes.flatMap(({ ppid, args }) => {
    const parentArgs = byPid.get(ppid)?.args;
    return parentArgs?.every((arg) => args.includes(arg)) ? ppid : [];
  });
  return claudes.filter(({ pid }) => !wrappers.includes(pid));
}
