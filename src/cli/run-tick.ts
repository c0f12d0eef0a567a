import { noSessionsFound } from '../config/sessions.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import { closeAbandonedCards } from '../progress/sweep.ts';
import { stderrIsJournal } from '../system/log.ts';
import { isWatchdogService } from '../system/systemd.ts';
import { armWakers } from '../watchdog/act/report/waker.ts';
import { toStatus } from '../watchdog/control/status.ts';
import { label } from '../watchdog/incident/lexicon.ts';
import { type FinishedTick, type RunOptions, runTicks } from '../watchdog/recheck.ts';
import { peekState, refuseRootInUserFolder } from '../watchdog/store/store.ts';
import { lookAndDecide, type Tick } from '../watchdog/tick.ts';
import { exitWithError, isTerminal, print } from './output.ts';
import { statusTable } from './status-table.ts';

export interface TickOptions {
  recheck?: boolean;
  dryRun?: boolean;
}

function show(settings: Settings, { seen, decision: { state } }: Tick): void {
  if (seen.sessions.length === 0) print(noSessionsFound(settings));
  else if (state.clock) print(statusTable(toStatus(seen, state, state.clock), settings.timezone));
}

async function dryRun(settings: Settings, timed: boolean): Promise<void> {
  const tick = await lookAndDecide(settings, timed, peekState(settings.state_dir));
  const { state, repairs } = tick.decision;
  show(settings, tick);
  for (const { text } of state.outbox) print(`\nWould send:\n${text}`);
  for (const { subject, step } of repairs) print(`\nWould try a ${step} of ${label(subject)}.`);
  print('\nDry run: nothing was sent, repaired or saved.');
}

/** A tick, and the closing of progress cards that a dead claude left open. */
export async function tickOnce(settings: Settings, options: RunOptions): Promise<FinishedTick | undefined> {
  refuseRootInUserFolder(settings.state_dir);
  const [tick] = await Promise.all([runTicks(settings, options), closeAbandonedCards(settings, 10_000)]);
  return tick;
}

export async function runTick({ recheck = false, dryRun: isDry }: TickOptions): Promise<never> {
  try {
    const settings = loadSettings();
    if (isDry) await dryRun(settings, recheck);
    const options = { timed: recheck, armWakers: isWatchdogService() ? armWakers : undefined };
    const tick = isDry ? undefined : await tickOnce(settings, options);
    if (tick && (isTerminal() || (tick.seen.sessions.length === 0 && !stderrIsJournal()))) show(settings, tick);
  } catch (error) {
    exitWithError(error);
  }
  // A connection that still hangs must not keep the unit running.
  process.exit(0);
}
