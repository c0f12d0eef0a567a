import { hasInvalidAccess } from '../../config/channel.ts';
import type { Settings } from '../../config/settings.ts';
import { type Clock, toWall } from '../../system/clock.ts';
import { type Case, leadingCases } from '../incident/case.ts';
import { type Look, look } from '../look.ts';
import { isSession, pausedUntil, type State } from '../model/state.ts';
import { isFaulty } from '../model/verdict.ts';
import { findUnwatched } from '../observe/unwatched.ts';
import { lastTick } from '../store/last-tick.ts';
import { peekState } from '../store/store.ts';
import { invalidAccess, notWatched } from './lexicon.ts';

export interface StatusRow {
  state: string;
  detail: string;
  advice?: string;
  /** The advice in the command bot's words, where that differs. */
  botAdvice?: string;
  /** What claude is doing: idle, busy, shell or waiting. */
  activity?: string;
  /** When its open incident began. */
  since?: string;
  pausedUntil?: string;
  /** The restart budget is spent. */
  gaveUp?: boolean;
}

/** What `status --json` prints. Times are ISO 8601. */
export interface Status {
  sessions: ({ name: string } & StatusRow)[];
  /** Only faults. */
  host: StatusRow[];
  lastTick: { at: string; ageSeconds: number; overdue: boolean } | null;
  undelivered: number;
  /** Problems with the set-up. */
  warnings: string[];
}

export function toStatus({ cases, snapshots, warnings }: Look, state: State, clock: Clock): Status {
  const iso = (steady: number): string => new Date(toWall(clock, steady)).toISOString();
  const activities = new Map(snapshots.map(({ session, claude }) => [session.name, claude?.status]));
  const toRow = ([name, { subject, topic, verdict }]: [string, Case]): StatusRow => {
    const incident = verdict.state === 'HEALTHY' ? undefined : state.subjects[subject]?.tracks[topic]?.incident;
    const until = pausedUntil(state, name, clock.now);
    return {
      state: verdict.state,
      detail: verdict.detail,
      ...('advice' in verdict && { advice: verdict.advice, botAdvice: verdict.botAdvice }),
      activity: activities.get(name),
      since: incident && iso(incident.since),
      pausedUntil: until === undefined ? undefined : iso(until),
      gaveUp: incident?.gaveUp,
    };
  };
  const tick = lastTick(state, clock);
  const leading = [...leadingCases(cases)];
  return {
    sessions: leading.filter(([name]) => isSession(name)).map((each) => ({ name: each[0], ...toRow(each) })),
    host: leading.filter(([name, { verdict }]) => !isSession(name) && isFaulty(verdict)).map(toRow),
    lastTick: tick
      ? { at: iso(clock.now - tick.ageMs), ageSeconds: Math.round(tick.ageMs / 1000), overdue: tick.isOverdue }
      : null,
    undelivered: state.outbox.length,
    warnings: warnings.map(({ text }) => text),
  };
}

/** Looks now and changes nothing. */
export async function readStatus(settings: Settings): Promise<Status> {
  const { state, clock } = peekState(settings.state_dir);
  const seen = await look(settings, state, clock, { thorough: true });
  const unwatched = await findUnwatched(settings, { candidates: seen.candidates });
  const status = toStatus(seen, state, clock);
  const warnings = [
    ...status.warnings,
    ...seen.sessions.filter(({ dir }) => hasInvalidAccess(dir)).map(invalidAccess),
    ...unwatched.map((session) => notWatched(session, settings.configFile)),
  ];
  return { ...status, warnings };
}
