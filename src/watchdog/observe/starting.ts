import { basename } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Clock } from '../../system/clock.ts';
import { MINUTE } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';
import { ancestorsOf, isSame, type Process, readEnviron } from '../../system/process.ts';
import type { Found } from '../../system/process-search.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { StartReason } from '../model/processes.ts';
import type { Subject } from '../model/state.ts';
import { startedAt } from './clock.ts';
import { isPollerArgv } from './poller.ts';

const RESTART_GRACE = 6 * MINUTE;

export interface Outage {
  session: Session;
  clock: Clock;
  memory: SessionMemory;
  claude?: Process;
  found: Found[];
  lastRestart: Subject['lastRestart'];
}

function whatIsStarting({ session, clock, memory, claude, found }: Outage): StartReason | undefined {
  const { startup_grace, start_script } = session.settings;
  const isYoung = (process: Process): boolean => clock.now - startedAt(process, clock) < startup_grace;
  if (claude && !memory.claude?.hadPoller && isYoung(claude)) return 'claude';

  // The poller that has just gone, and its wrapper, can linger for a moment.
  const launched = found.filter((process) => isYoung(process) && process.start > (memory.poller?.start ?? 0));
  const isPlugin = ({ argv }: Found): boolean =>
    isPollerArgv(argv) || (argv.includes('--cwd') && argv.some((arg) => /telegram/.test(arg)));
  const isUnderClaude = (process: Found): boolean => ancestorsOf(process, 3).some((each) => isSame(each, claude));
  if (launched.some((process) => isPlugin(process) && isUnderClaude(process))) return 'plugin';

  const isScript = ({ pid, argv: [shell = '', script = '', name = 'cc'] }: Found): boolean =>
    shell.endsWith('sh') &&
    basename(script) === basename(start_script) &&
    name === session.name &&
    attempt(() => readEnviron(pid).HOME) === session.settings.home;
  if (launched.some(isScript)) return 'script';
  const hadPoller = memory.pollerSeenAt !== undefined || memory.claude?.hadPoller;
  return clock.uptime < startup_grace && !hadPoller ? 'boot' : undefined;
}

/** Why a session with no poller is excused. The allowance is for the outage, not the process, or a crash loop would be too. */
export function findStartReason(outage: Outage): StartReason | undefined {
  const { session, clock, memory, lastRestart } = outage;
  const isOurRestart = lastRestart?.ok && lastRestart.at >= (memory.pollerSeenAt ?? 0);
  if (isOurRestart && clock.now - lastRestart.at < RESTART_GRACE) return 'restart';
  const reason = whatIsStarting(outage);
  if (!reason) return undefined;
  memory.graceFrom ??= clock.now;
  return clock.now - memory.graceFrom < session.settings.startup_grace ? reason : undefined;
}
