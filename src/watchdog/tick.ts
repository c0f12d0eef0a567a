import { hostname } from 'node:os';
import { keepLastGood } from '../config/last-good.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import type { Context } from './act/context.ts';
import { routeFor } from './act/notify/routes.ts';
import { announceReturn } from './act/report/guard.ts';
import { report } from './act/report/report.ts';
import { type Decision, decide } from './incident/decide.ts';
import { NOBODY_LEFT_TO_SEND } from './lexicon.ts';
import { type Look, look } from './look.ts';
import { type State, subjectOf, WATCHDOG } from './model/state.ts';
import { isFaulty } from './model/verdict.ts';
import { appendHistory } from './store/history.ts';
import { rememberLaunches } from './store/launches.ts';
import { type Store, tracked } from './store/store.ts';
import { findVanished } from './warnings.ts';

export interface Run {
  settings: Settings;
  /** Confirm faults by their settle time. */
  timed: boolean;
  /** The time until the next regular tick, where that is not the timer’s minute. */
  interval?: number;
  timeLeft(): number;
  /** Notices that this run has already tried to send. */
  tried: Set<number>;
}

export interface Tick {
  seen: Look;
  decision: Decision;
}

/** The tokens have gone with the folders, so only a failed tick, and the guard unit after it, can tell the owner. */
function failIfMute(settings: Settings, { sessions }: Look, state: State): void {
  const [vanished] = findVanished(settings, sessions, state);
  if (vanished && !routeFor(WATCHDOG, settings, sessions, state)?.tokens.length) {
    throw new UserError(`${vanished.text} ${NOBODY_LEFT_TO_SEND}`);
  }
}

/** Reads the pane and checks the start, which is worth doing only for a link that this tick might repair. */
async function addObstacles({ cases, snapshots }: Look, state: State): Promise<void> {
  const due = cases.filter(
    ({ subject, topic, verdict, action }) =>
      topic === 'link' && action !== 'notify' && isFaulty(verdict) && state.subjects[subject]?.tracks.link,
  );
  if (due.length === 0) return;
  const { findObstacles } = await import('./act/repair/obstacles.ts');
  await Promise.all(
    due.map(async (each) => {
      const seen = snapshots.find(({ session }) => session.name === each.subject);
      if (seen && isFaulty(each.verdict)) each.obstacles = await findObstacles(seen, each.verdict.state);
    }),
  );
}

export async function lookAndDecide(
  settings: Settings,
  timed: boolean,
  { state, clock }: Pick<Store, 'state' | 'clock'>,
): Promise<Tick> {
  const seen = await look(settings, state, clock);
  failIfMute(settings, seen, state);
  await addObstacles(seen, state);
  const { memory, cases, warnings, sessions } = seen;
  const owner = state.owner ?? sessions.find((each) => each.owner && !each.settings.chat_id)?.owner;
  const moment = { clock, host: hostname(), timezone: settings.timezone, timed, warnings };
  const decision = decide({ ...state, memory, owner }, cases, moment);
  for (const { name, dir } of sessions) subjectOf(decision.state, name, clock).dir = dir;
  return { seen, decision };
}

/** Observe, diagnose, decide, act, record. Whatever is sent or tried has been saved first. */
export async function tick(run: Run, store: Store): Promise<Tick> {
  const { seen, decision } = await lookAndDecide(run.settings, run.timed, store);
  const { state, journal, repairs } = decision;
  store.state = Object.assign(state, { tickInterval: run.interval });
  for (const { level, text } of journal) log(level, text);
  await tracked(state, 'history', () => appendHistory(store.dir, state));
  await tracked(state, 'settings', () => keepLastGood(run.settings));
  await tracked(state, 'launches', () => rememberLaunches(store.dir, seen.launches));
  store.save();

  const context: Context = { ...run, sessions: seen.sessions, store };
  announceReturn(context);
  // Side by side, so that a slow Telegram does not delay the repair.
  const repairing =
    repairs.length > 0 && import('./act/repair/repair.ts').then(({ runRepairs }) => runRepairs(context, repairs, seen));
  const sending =
    state.outbox.length > 0 && import('./act/notify/deliver.ts').then(({ deliver }) => deliver(context, run.tried));
  const [, hasRepaired] = await Promise.all([sending, repairing]);
  // The next look shows whether the repair worked, and the policy then takes the next step.
  if (hasRepaired) decision.recheckAt = store.clock.now;
  await report(context);
  store.save();
  return { seen, decision };
}
