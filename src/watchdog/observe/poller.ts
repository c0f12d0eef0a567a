import { fstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Clock, toSteady } from '../../system/clock.ts';
import { SECOND } from '../../system/duration.ts';
import { attempt, withFile } from '../../system/files.ts';
import {
  ancestorsOf,
  isSame,
  type Process,
  type ProcessId,
  readArgv,
  readEnviron,
  readProcess,
} from '../../system/process.ts';
import type { PollerAbsence } from '../model/processes.ts';
import { startedAt } from './clock.ts';

const WELL_AFTER = 30 * SECOND;
const PID_MAX = 2 ** 22;

export interface PollerLookup {
  poller?: Process;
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

export function findPoller(channelDir: string, remembered: ProcessId | undefined, clock: Clock): PollerLookup {
  const file = withFile(join(channelDir, 'bot.pid'), (fd) => ({
    text: readFileSync(fd, 'utf8').trim(),
    writtenAt: toSteady(clock, fstatSync(fd).mtimeMs),
  }));
  if (!file) return { absence: { why: 'no-file' } };
  const { text, writtenAt } = file;
  const pid = Number(text);
  if (!/^\d+$/.test(text) || pid < 1 || pid > PID_MAX) return { absence: { why: 'not-a-pid' }, writtenAt };

  const poller = readProcess(pid);
  if (!poller) return { absence: { why: 'gone', pid }, writtenAt };
  // After a reboot the pid may be some other project's server.ts, so the name alone is not enough.
  const looksLikePoller = (): boolean =>
    isPollerArgv(readArgv(pid)) && !/^(?!.*telegram)./.test(attempt(() => readEnviron(pid).npm_package_name) ?? '');
  const isRecycled =
    !isSame(poller, remembered) && startedAt(poller, clock) > writtenAt + WELL_AFTER && !looksLikePoller();
  return isRecycled ? { absence: { why: 'recycled', pid }, writtenAt } : { poller, writtenAt };
}

/** The poller that this claude has started, whether or not it writes a bot.pid. */
export function findPollerOf(channelDir: string, claude: Process, clock: Clock): Process | undefined {
  const { poller } = findPoller(channelDir, undefined, clock);
  return poller && ancestorsOf(poller, 3).some((each) => isSame(each, claude)) ? poller : undefined;
}
