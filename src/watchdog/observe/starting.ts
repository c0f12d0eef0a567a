import { basename } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Clock } from '../../system/clock.ts';
import { SECOND } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';
import { type Process, readEnviron } from '../../system/process.ts';
import { descendantsOf, type Found } from '../../system/process-search.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { StartReason, Supervisor } from '../model/processes.ts';
import type { Subject } from '../model/state.ts';
import { startedAt } from './clock.ts';
import { isPollerArgv, LEVELS_TO_POLLER } from './poller.ts';

/** For a start script that returns before its claude is there. */
const TIME_FOR_CLAUDE_TO_APPEAR = 45 * SECOND;

export interface Outage {
  session: Session;
  clock: Clock;
  memory: SessionMemory;
  claude?: Process;
  supervisor?: Supervisor;
  found: Found[];
  lastRestart: Subject['lastRestart'];
}

function whatIsStarting({ session, clock, memory, claude, found }: Outage): StartReason | undefined {
  const { startup_grace, start_script } = session.settings;
  const isYoung = (process: Process): boolean => clock.now - startedAt(process, clock) < startup_grace;
  if (claude && !memory.claude?.hadPoller && isYoung(claude)) return 'claude';

  // The poller that has just gone, and its wrapper, can linger for a moment.
  const isNew = (process: Process): boolean => isYoung(process) && process.start > (memory.poller?.start ?? 0);
  const isPlugin = ({ argv }: Found): boolean =>
    isPollerArgv(argv) || (argv.includes('--cwd') && argv.some((arg) => /telegram/.test(arg)));
  if (claude && descendantsOf(claude, LEVELS_TO_POLLER).filter(isNew).some(isPlugin)) return 'plugin';

  const isScript = ({ pid, argv: [shell = '', script = '', name = 'cc'] }: Found): boolean =>
    shell.endsWith('sh') &&
    basename(script) === basename(start_script) &&
    name === session.name &&
    attempt(() => readEnviron(pid).HOME) === session.settings.home;
  if (found.filter(isNew).some(isScript)) return 'script';
  const hadPoller = memory.pollerSeenAt !== undefined || memory.claude?.hadPoller;
  return clock.uptime < startup_grace && !hadPoller ? 'boot' : undefined;
}

/** Why a session with no poller is excused. The time allowed is for the whole outage, so a crash loop uses it up. */
export function findStartReason(outage: Outage): StartReason | undefined {
  const { session, clock, memory, supervisor, lastRestart } = outage;
  if (lastRestart?.ok && lastRestart.at >= (memory.pollerSeenAt ?? 0)) {
    // Each restart renews that time.
    if (lastRestart.at > (memory.graceFrom ?? Infinity)) memory.graceFrom = undefined;
    const hasAppeared = memory.claude && startedAt(memory.claude, clock) >= lastRestart.at;
    if (!hasAppeared && (supervisor || clock.now - lastRestart.at < TIME_FOR_CLAUDE_TO_APPEAR)) return 'restart';
  }
  const reason = whatIsStarting(outage);
  if (!reason) return undefined;
  memory.graceFrom ??= clock.now;
  return clock.now - memory.graceFrom < session.settings.startup_grace ? reason : undefined;
}
