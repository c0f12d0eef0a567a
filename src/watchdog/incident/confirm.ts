import { FAULTS } from '../../config/faults.ts';
import { newIncident } from '../model/state.ts';
import type { Faulty } from '../model/verdict.ts';
import { note, type Step } from './step.ts';

export interface Confirmation {
  confirmed: boolean;
  /** When another bad tick would confirm it. */
  dueAt?: number;
}

/** Two bad ticks with one fault, or three with any. When `timed`, they must also span the fault's settle time. */
export function confirm(step: Step, verdict: Faulty, timed: boolean): Confirmation {
  const { record, clock } = step;
  const fault = verdict.state;
  if (record.incident?.fault === fault) {
    record.streak = undefined;
    return { confirmed: true };
  }
  const last = record.streak;
  const streak = {
    fault,
    total: (last?.total ?? 0) + 1,
    firstAt: last?.firstAt ?? clock.now,
    ...(last?.fault === fault ? { count: last.count + 1, faultAt: last.faultAt } : { count: 1, faultAt: clock.now }),
  };
  record.streak = streak;
  const { settle } = FAULTS[fault];
  const isRepeated = streak.count >= 2 || streak.total >= 3;
  // Faults that take turns never settle singly, so then their whole run counts.
  const dueAt = (streak.total - streak.count >= 2 ? streak.firstAt : streak.faultAt) + settle;
  if (!isRepeated || (timed && (clock.now < dueAt || verdict.provisional))) {
    return { confirmed: false, dueAt: verdict.provisional ? undefined : dueAt };
  }

  const since = Math.min(verdict.since ?? Infinity, streak.firstAt);
  const incident = record.incident ?? newIncident(clock, fault, since, verdict.detail);
  const faults = [...new Set([...incident.faults, fault])];
  record.incident = { ...incident, fault, faults, faultSince: Math.min(verdict.since ?? Infinity, streak.faultAt) };
  record.streak = undefined;
  note(step, 'error', `${fault} confirmed`);
  return { confirmed: true };
}
