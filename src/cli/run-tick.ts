import { loadSettings, type Settings } from '../config/settings.ts';
import { closeAbandonedCards } from '../progress/sweep.ts';
import { refuseRootInUserFolder } from '../system/files.ts';
import { stderrIsJournal } from '../system/log.ts';
import { isWatchdogService } from '../system/systemd.ts';
import { armWakers } from '../watchdog/act/report/waker.ts';
import { type FinishedTick, type RunOptions, runTicks } from '../watchdog/recheck.ts';
import { exitWithError, isTerminal } from './output.ts';

export interface TickOptions {
  recheck?: boolean;
  dryRun?: boolean;
}

/** A run of ticks, and the closing of progress cards that a dead claude left open. */
export async function tickOnce(settings: Settings, options: RunOptions): Promise<FinishedTick | undefined> {
  refuseRootInUserFolder(settings.state_dir);
  const [tick] = await Promise.all([runTicks(settings, options), closeAbandonedCards(settings, 10_000)]);
  return tick;
}

async function tickAndShow(settings: Settings, timed: boolean): Promise<void> {
  const tick = await tickOnce(settings, { timed, armWakers: isWatchdogService() ? armWakers : undefined });
  if (tick && (isTerminal() || (tick.seen.sessions.length === 0 && !stderrIsJournal()))) {
    (await import('./tick-view.ts')).showTick(settings, tick);
  }
}

export async function runTick({ recheck = false, dryRun }: TickOptions): Promise<never> {
  process.on('uncaughtException', exitWithError);
  try {
    const run = dryRun ? (await import('./tick-view.ts')).dryRun : tickAndShow;
    await run(loadSettings(), recheck);
  } catch (error) {
    exitWithError(error);
  }
  // A connection that still hangs must not keep the unit running.
  process.exit(0);
}
