import type { Settings } from '../config/settings.ts';
import type { Clock } from '../system/clock.ts';
import { readClock } from '../system/clock.ts';
import { SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { log } from '../system/log.ts';
import { countdown, until } from '../system/wait.ts';
import type { Snapshot } from './model/snapshot.ts';
import { findPoller } from './observe/poller.ts';
import { overdueBy } from './store/last-tick.ts';
import { Busy, withStore } from './store/store.ts';
import { type Tick, tick } from './tick.ts';

/** With Node's start and exit, under 45 s. */
const RUN_TIME = 42 * SECOND;
const LONGEST_WAIT = 20 * SECOND;
/** What a tick can need when everything that it asks is slow. */
const TICK_TIME = 16 * SECOND;

/** Resolves early, with true, when a poller comes, goes or is replaced. */
export function waitForChange({ seen, decision }: Tick, ms: number, everyMs: number): Promise<boolean> {
  const isDifferent = ({ session, poller, failure }: Snapshot, clock: Clock): boolean =>
    !failure && attempt(() => findPoller(session.dir, poller, clock).poller?.pid) !== poller?.pid;
  const hasChanged = (): boolean => {
    const clock = readClock(decision.state.clock);
    return seen.snapshots.some((snapshot) => isDifferent(snapshot, clock));
  };
  return until(hasChanged, ms, everyMs);
}

/** One tick. When `timed`, more follow in the same run while one is due soon or a poller has changed meanwhile. */
export async function runTicks(settings: Settings, timed: boolean): Promise<Tick | undefined> {
  const run = { settings, timed, timeLeft: countdown(RUN_TIME), tried: new Set<number>() };
  let last: Tick | undefined;
  try {
    for (;;) {
      last = await withStore(settings.state_dir, run.timeLeft() - TICK_TIME, (store) => tick(run, store));
      const { recheckAt, state } = last.decision;
      const dueIn = recheckAt - readClock(state.clock).now;
      const spare = run.timeLeft() - TICK_TIME;
      if (!timed || spare < 0) return last;
      const isDueSoon = dueIn <= Math.min(LONGEST_WAIT, spare);
      // The steady clock moves in steps of 10 ms.
      const hasChanged = await waitForChange(last, isDueSoon ? Math.max(dueIn + 10, 250) : 0, 250);
      if (!hasChanged && !isDueSoon) return last;
    }
  } catch (error) {
    if (!(error instanceof Busy) || overdueBy(settings.state_dir)) throw error;
    log('notice', 'another tick is still running; leaving it to that one');
    return last;
  }
}
