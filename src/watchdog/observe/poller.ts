import { statSync } from 'node:fs';
import { channelDirOf, readPidFile, realPath } from '../../config/channel.ts';
import { type Clock, toSteady } from '../../system/clock.ts';
import { SECOND } from '../../system/duration.ts';
import { attempt, unlessMissing } from '../../system/files.ts';
import {
  findAlive,
  isBelow,
  isSame,
  type Process,
  type ProcessId,
  readArgv,
  readEnviron,
  readLink,
  readProcess,
  socketInodes,
} from '../../system/process.ts';
import { descendantsOf, type Found } from '../../system/process-search.ts';
import type { Claude, Poller, PollerAbsence } from '../model/processes.ts';
import { claudeArguments } from './claude-argv.ts';
import { startedAt } from './clock.ts';

/** claude, the plugin's wrapper, perhaps a shell, the poller. */
export const LEVELS_TO_POLLER = 3;
const WELL_AFTER = 30 * SECOND;
/** These use the network to fetch a server before they start it. */
const INSTALLER = /^(\S*\/)?(npm|npx|uvx?|bunx|bun (run --cwd|install))( |$)|\/np[mx](-cli\.js)? /;
const PID_MAX = 2 ** 22;

export type PollerProcess = Process & Pick<Poller, 'withoutPidFile'>;

export interface PollerLookup {
  poller?: PollerProcess;
  absence?: PollerAbsence;
  /** When bot.pid was written. */
  writtenAt?: number;
}

export function isPollerArgv(argv: string[]): boolean {
  return argv.some((arg) => /(^|[/ ])server\.ts$/.test(arg)) && !argv.includes('-c');
}

export function isOfficialPlugin(env: NodeJS.ProcessEnv): boolean {
  return env.npm_package_name === 'claude-channel-telegram' || /\/telegram(\/|$)/.test(env.CLAUDE_PLUGIN_ROOT ?? '');
}

/** The folder that this poller really serves, when `channelDir` only has a copy of its bot.pid. */
function copiedFrom(channelDir: string, pid: number, env: NodeJS.ProcessEnv): string | undefined {
  const dir = env.CLAUDECODE && channelDirOf(env);
  const isOther = dir && dir !== channelDir && realPath(dir) !== realPath(channelDir);
  return isOther && attempt(() => readPidFile(dir)) === String(pid) ? dir : undefined;
}

function followPidFile(channelDir: string, remembered: ProcessId | undefined, clock: Clock): PollerLookup {
  const text = readPidFile(channelDir);
  const stats = unlessMissing(() => statSync(`${channelDir}/bot.pid`));
  if (text === undefined || !stats) return { absence: { why: 'no-file' } };
  const writtenAt = toSteady(clock, stats.mtimeMs);
  const pid = Number(text);
  if (!/^\d+$/.test(text) || pid < 1 || pid > PID_MAX) return { absence: { why: 'not-a-pid' }, writtenAt };

  const poller = readProcess(pid);
  if (!poller) return { absence: { why: 'gone', pid }, writtenAt };
  const env = attempt(() => readEnviron(pid)) ?? {};
  const from = copiedFrom(channelDir, pid, env);
  if (from) return { absence: { why: 'copied', from } };
  // After a reboot the pid may be some other project's server.ts, so the name alone is not enough.
  const looksLikePoller = (): boolean =>
    isPollerArgv(readArgv(pid)) && !/^(?!.*telegram)./.test(env.npm_package_name ?? '');
  const isRecycled =
    !isSame(poller, remembered) && startedAt(poller, clock) > writtenAt + WELL_AFTER && !looksLikePoller();
  return isRecycled ? { absence: { why: 'recycled', pid }, writtenAt } : { poller, writtenAt };
}

/** The poller that bot.pid names, or the remembered one if that never wrote a bot.pid. */
export function findPoller(
  channelDir: string,
  remembered: (ProcessId & Pick<Poller, 'withoutPidFile'>) | undefined,
  clock: Clock,
): PollerLookup {
  const lookup = followPidFile(channelDir, remembered, clock);
  if (lookup.poller || !remembered?.withoutPidFile) return lookup;
  const alive = findAlive(remembered);
  return alive ? { poller: { ...alive, withoutPidFile: true } } : { absence: { why: 'gone', pid: remembered.pid } };
}

/** A child of claude that is an MCP server named after Telegram, and has a socket besides those that lead to claude. */
export function findPollerWithoutPidFile(claude: Process): PollerProcess | undefined {
  const isPoller = ({ pid, argv, comm }: Found): boolean => {
    const stdio = [0, 1, 2].map((fd) => readLink(pid, `fd/${fd}`) ?? '');
    // The commands that claude runs as tools get no input, and write to a file.
    if (claudeArguments(argv, comm) || !stdio.slice(0, 2).every((link) => /^(socket|pipe):/.test(link))) return false;
    if (INSTALLER.test(argv.join(' '))) return false;
    const isNamed = /telegram/i.test(argv.join(' ')) || isOfficialPlugin(readEnviron(pid)) || isPollerArgv(argv);
    return isNamed && socketInodes(pid).some((inode) => !stdio.includes(`socket:[${inode}]`));
  };
  const pollers = descendantsOf(claude, LEVELS_TO_POLLER).filter((each) => attempt(() => isPoller(each)));
  // A wrapper comes before the program that it runs.
  const [poller, another] = pollers.filter(({ pid }) => !pollers.some(({ ppid }) => ppid === pid));
  return poller && !another ? { ...poller, withoutPidFile: true } : undefined;
}

/** The poller that this claude has started, whether or not it writes a bot.pid. */
export function findPollerOf(channelDir: string, claude: Claude, clock: Clock): Process | undefined {
  const { poller } = findPoller(channelDir, undefined, clock);
  const parent = claude.worker ?? claude;
  return poller && isBelow(poller, parent, LEVELS_TO_POLLER) ? poller : findPollerWithoutPidFile(parent);
}
