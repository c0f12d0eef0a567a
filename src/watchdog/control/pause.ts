import { sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { toWall } from '../../system/clock.ts';
import { SECOND } from '../../system/duration.ts';
import { renewBudget } from '../incident/budget.ts';
import { watchedSessions } from '../look.ts';
import { ALL } from '../model/state.ts';
import { withStore } from '../store/store.ts';
import * as say from './lexicon.ts';

/** Longer than any tick holds the state. */
export const LOCK_WAIT = 50 * SECOND;

/** Holds alerts and repairs for one session, or for everything. Returns what to tell the user. */
export function pause(settings: Settings, name: string | undefined, ms: number): Promise<string> {
  return withStore(settings.state_dir, LOCK_WAIT, ({ state, clock, save }) => {
    if (name !== undefined) sessionNamed(name, watchedSessions(settings, state));
    state.pauses[name ?? ALL] = clock.now + ms;
    save();
    return say.paused(name, toWall(clock, clock.now + ms), clock.wall, settings.timezone);
  });
}

export function resume(settings: Settings, name: string | undefined): Promise<string> {
  return withStore(settings.state_dir, LOCK_WAIT, ({ state, save }) => {
    const sessions = watchedSessions(settings, state);
    if (name !== undefined) sessionNamed(name, sessions);
    // Resuming one session out of a pause for all leaves the rest paused.
    const all = state.pauses[ALL] ?? 0;
    const rest =
      name === undefined ? [] : [...new Set([...sessions.map((each) => each.name), ...Object.keys(state.subjects)])];
    const untils = rest
      .filter((other) => other !== name)
      .map((other) => [other, Math.max(all, state.pauses[other] ?? 0)]);
    state.pauses = Object.fromEntries(untils.filter(([, until]) => until));
    for (const [subject, record] of Object.entries(state.subjects)) {
      if ((name ?? subject) === subject) renewBudget(record);
    }
    save();
    return say.resumed(name);
  });
}
