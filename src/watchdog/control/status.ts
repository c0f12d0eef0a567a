import type { Settings } from '../../config/settings.ts';
import type { Case } from '../incident/step.ts';
import { look } from '../look.ts';
import { type Clock, isSession, pausedUntil, type State, toWall } from '../model/state.ts';
import { isFaulty } from '../model/verdict.ts';
import { lastTick } from '../store/last-tick.ts';
import { peekState } from '../store/ledger.ts';

export interface Row {
  state: string;
  detail: string;
  advice?: string;
  /** When its open incident began. */
  since?: string;
  pausedUntil?: string;
  /** The restart budget is spent. */
  gaveUp?: boolean;
}

/** What `status --json` prints. Times are ISO 8601. */
export interface Status {
  sessions: ({ name: string } & Row)[];
  /** Only faults. */
  host: Row[];
  lastTick: { at: string; ageSeconds: number; overdue: boolean } | null;
  undelivered: number;
}

export function toStatus(cases: Case[], state: State, clock: Clock): Status {
  const iso = (steady: number): string => new Date(toWall(clock, steady)).toISOString();
  const toRow = ({ subject, verdict }: Case): Row => {
    const incident = verdict.state === 'HEALTHY' ? undefined : state.subjects[subject]?.incident;
    const until = pausedUntil(state, subject, clock.now);
    return {
      state: verdict.state,
      detail: verdict.detail,
      advice: isFaulty(verdict) ? verdict.advice : undefined,
      since: incident && iso(incident.since),
      pausedUntil: until === undefined ? undefined : iso(until),
      gaveUp: incident?.gaveUp,
    };
  };
  const tick = lastTick(state, clock);
  return {
    sessions: cases.filter(({ subject }) => isSession(subject)).map((each) => ({ name: each.subject, ...toRow(each) })),
    host: cases.filter(({ subject, verdict }) => !isSession(subject) && isFaulty(verdict)).map(toRow),
    lastTick: tick
      ? { at: iso(clock.now - tick.ageMs), ageSeconds: Math.round(tick.ageMs / 1000), overdue: tick.isOverdue }
      : null,
    undelivered: state.outbox.length,
  };
}

/** Looks now and changes nothing. */
export async function readStatus(settings: Settings): Promise<Status> {
  const { state, clock } = peekState(settings.state_dir);
  const { cases } = await look(settings, state, clock, { thorough: true });
  return toStatus(cases, state, clock);
}
