import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { readClock } from '../system/clock.ts';
import { SECOND } from '../system/duration.ts';
import { log } from '../system/log.ts';
import { countdown, until } from '../system/wait.ts';
import type { WakePlan } from './act/report/waker.ts';
import { changeDetector, clearWakeUp } from './changes.ts';
import { overdueBy } from './store/last-tick.ts';
import { Busy, type Store, tracked, withStore } from './store/store.ts';
import { type Run, type Tick, tick } from './tick.ts';

/** With Node's start and exit, under 45 s. */
const RUN_TIME = 42 * SECOND;
/** What a tick can need when everything that it asks is slow. */
const TICK_TIME = 16 * SECOND;
const LONGEST_WAIT = 20 * SECOND;
const POLL_MS = 100;
/** A fault and its repair take fewer looks than this. Any more in one run come a second apart. */
const QUICK_LOOKS = 12;
/** The steady clock moves in steps of 10 ms. */
const CLOCK_STEP_MS = 10;

export interface FinishedTick extends Tick {
  /** Milliseconds until the policy wants another look, or Infinity. */
  dueIn(): number;
  /** Whether something has happened that this tick did not see. */
  hasChanged(): boolean;
}

export interface RunOptions extends Pick<Run, 'timed' | 'interval'> {
  /** Called before the run waits or ends. */
  armWakers?(plan: WakePlan): unknown;
}

async function tickAndWatch(run: Run, store: Store): Promise<FinishedTick> {
  clearWakeUp(store.dir);
  const { seen, decision } = await tick(run, store);
  return {
    seen,
    decision,
    dueIn: () => decision.recheckAt + CLOCK_STEP_MS - readClock(store.clock).now,
    hasChanged: changeDetector(store.dir, seen, store.clock.wall),
  };
}

/** One tick. When `timed`, more follow in the same run while one is due soon or something has changed. */
export async function runTicks(
  settings: Settings,
  { timed, interval, armWakers }: RunOptions,
): Promise<FinishedTick | undefined> {
  const run: Run = { settings, timed, interval, timeLeft: countdown(RUN_TIME), tried: new Set() };
  const spareTime = (): number => run.timeLeft() - TICK_TIME;
  const step = async (store: Store): Promise<{ finished: FinishedTick; isDueSoon: boolean }> => {
    const finished = await tickAndWatch(run, store);
    const isDueSoon = timed && Math.max(0, finished.dueIn()) <= Math.min(LONGEST_WAIT, spareTime());
    // Arming starts processes, so it is put off while the next look is less than a second away.
    if (armWakers && !(isDueSoon && finished.dueIn() < SECOND)) {
      const { now } = readClock(store.clock);
      const isCutShort = timed && spareTime() < 0 && finished.hasChanged();
      const nextRunAt = isCutShort ? now : timed && !isDueSoon ? finished.decision.recheckAt : Infinity;
      const plan = { stateDir: store.dir, snapshots: finished.seen.snapshots, now, nextRunAt, timeLeft: run.timeLeft };
      await tracked(store.state, 'waker', () => armWakers(plan));
      store.save();
    }
    return { finished, isDueSoon };
  };

  let last: FinishedTick | undefined;
  try {
    for (let looks = 1; ; looks++) {
      const { finished, isDueSoon } = await withStore(settings.state_dir, spareTime(), step);
      last = finished;
      if (isDueSoon) await until(last.hasChanged, last.dueIn(), POLL_MS);
      else if (!timed || spareTime() < 0 || !last.hasChanged()) return last;
      if (looks >= QUICK_LOOKS) await sleep(SECOND);
    }
  } catch (error) {
    if (!(error instanceof Busy) || overdueBy(settings.state_dir)) throw error;
    log('notice', 'another tick is still running; leaving it to that one');
    return last;
  }
}
