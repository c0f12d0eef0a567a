import { FAULTS } from '../../config/faults.ts';
import { redact } from '../../system/errors.ts';
import { type Incident, newIncident } from '../model/state.ts';
import type { Faulty } from '../model/verdict.ts';
import { note, type OpenCase } from './case.ts';

/** The incident, once the fault is confirmed. Until then, when another bad tick would confirm it. */
export type Confirmation = { incident: Incident } | { incident?: undefined; dueAt: number };

/** Two bad ticks with one fault, or three with any. When `timed`, they must also span the fault's settle time. */
export function confirm(open: OpenCase, verdict: Faulty, timed: boolean): Confirmation {
  const { track, clock } = open;
  const { state: fault, settle = FAULTS[fault].settle, notBefore = 0 } = verdict;
  const last = track.streak;
  track.streak = undefined;
  const alerts = track.incident?.alerts.filter((alert) => alert.fault === fault) ?? [];
  // An alert that was restored from a marker or an older state has no key, and stands for the occurrence seen now.
  for (const alert of alerts) alert.key ??= verdict.key;
  const isNewOccurrence = alerts.length > 0 && !alerts.some(({ key }) => key === verdict.key);
  if (track.incident?.fault === fault && !isNewOccurrence) return { incident: track.incident };

  const streak = {
    fault,
    total: (last?.total ?? 0) + 1,
    firstAt: last?.firstAt ?? clock.now,
    ...(last?.fault === fault ? { count: last.count + 1, faultAt: last.faultAt } : { count: 1, faultAt: clock.now }),
  };
  const isRepeated = streak.count >= 2 || streak.total >= 3;
  // Faults that alternate never settle singly, so then the time counts from the first of them.
  const dueAt = Math.max(notBefore, (streak.total - streak.count >= 2 ? streak.firstAt : streak.faultAt) + settle);
  if (!isRepeated || (timed && clock.now < dueAt)) {
    track.streak = streak;
    return { dueAt };
  }

  const { since = Infinity } = verdict;
  const incident = track.incident ?? newIncident(clock, fault, Math.min(since, streak.firstAt), redact(verdict.detail));
  if (incident.fault !== fault || !track.incident) note(open, 'error', `${fault} confirmed`);
  const faults = [...new Set([...incident.faults, fault])];
  track.incident = { ...incident, fault, faults, faultSince: Math.min(since, streak.faultAt), reconnects: 0 };
  return { incident: track.incident };
}
