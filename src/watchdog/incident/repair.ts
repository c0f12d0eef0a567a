import { FAULTS } from '../../config/faults.ts';
import type { Action } from '../../config/schema.ts';
import { HOUR, MINUTE } from '../../system/duration.ts';
import { type Incident, pausedUntil, type Repair } from '../model/state.ts';
import { type Faulty, isFaulty, type Verdict } from '../model/verdict.ts';
import * as say from './lexicon.ts';
import { note, postOnce, type Step } from './step.ts';
import { isAnnounced } from './tell.ts';

const RESTART_EVERY = 6 * MINUTE;
const RESTARTS_PER_INCIDENT = 3;
const RESTARTS_PER_WINDOW = 5;
const RESTART_WINDOW = 2 * HOUR;
/** A fault that is back sooner than this after a reconnect was not cured by it. */
const RECONNECT_EVERY = MINUTE;
const RECONNECTS_PER_INCIDENT = 3;

export type Plan =
  { do: Repair['step'] } | { do?: undefined; because: 'no-cure' | 'too-soon' | 'spent' | 'given-up' | 'hindered' };

export function recentRestarts({ record, clock }: Pick<Step, 'record' | 'clock'>): number[] {
  return record.recentRestarts.filter((at) => clock.now - at < RESTART_WINDOW);
}

function planRestart(step: Step, incident: Incident, verdict: Faulty): Plan {
  const { record, clock } = step;
  const { restartAfter } = FAULTS[verdict.state];
  if (restartAfter === undefined) return { because: 'no-cure' };
  if (incident.gaveUp) return { because: 'given-up' };
  const isResting = clock.now - (record.lastRestart?.at ?? -Infinity) < RESTART_EVERY;
  if (isResting || clock.now - (verdict.since ?? incident.faultSince) < restartAfter) return { because: 'too-soon' };
  if (verdict.hindrance) return { because: 'hindered' };
  const isSpent = incident.restarts >= RESTARTS_PER_INCIDENT || recentRestarts(step).length >= RESTARTS_PER_WINDOW;
  return isSpent ? { because: 'spent' } : { do: 'restart' };
}

/** The gentlest repair that is allowed now. It takes a confirmed fault that this very verdict still shows. */
export function planRepair(step: Step, verdict: Verdict, action: Action, mayReconnect = true): Plan {
  const { record, clock, state, subject } = step;
  const { incident } = record;
  if (action === 'notify' || !isFaulty(verdict) || verdict.incurable) return { because: 'no-cure' };
  if (incident?.fault !== verdict.state || pausedUntil(state, subject, clock.now)) return { because: 'no-cure' };
  const { reconnect, kill } = FAULTS[verdict.state];
  if (kill) return { do: 'kill' };

  const restart = planRestart(step, incident, verdict);
  const isInUse = verdict.hindrance?.kind === 'waiting' || verdict.hindrance?.kind === 'typing';
  if (action !== 'heal' || !reconnect || !mayReconnect || isInUse) return restart;
  // Once a reconnect has not cured it, another is only for while a restart is not allowed.
  if (restart.do && incident.reconnects > 0 && incident.repairs.at(-1)?.step === 'reconnect') return restart;
  const isDue =
    incident.reconnects < RECONNECTS_PER_INCIDENT && clock.now - (record.reconnectedAt ?? -Infinity) >= RECONNECT_EVERY;
  return isDue ? { do: 'reconnect' } : restart;
}

/** Says once why a restart that the owner would expect is not made. */
export function explainPlan(step: Step, plan: Plan, verdict: Verdict): void {
  const { incident } = step.record;
  if (plan.do || !incident || !isFaulty(verdict)) return;
  if (plan.because === 'hindered' && verdict.hindrance && isAnnounced(incident)) {
    const text = say.restartPutOff(step, verdict.hindrance);
    if (postOnce(step, `put-off:${verdict.hindrance.kind === 'cached'}`, { text })) {
      note(step, 'warning', `restart put off: ${say.whyNotRestart(verdict.hindrance, step.clock.wall)}`);
    }
  }
  if (plan.because === 'spent') {
    incident.gaveUp = true;
    const isThisIncident = incident.restarts >= RESTARTS_PER_INCIDENT;
    const text = isThisIncident
      ? say.gaveUp(step, incident.restarts)
      : say.gaveUp(step, RESTARTS_PER_WINDOW, RESTART_WINDOW);
    postOnce(step, `gave-up:${incident.repairs.length}`, { text });
    note(step, 'error', 'the restart budget is spent; giving up');
  }
}

const MOST_REPAIRS_KEPT = 30;

/** To be saved before the attempt is made, so that a crash in the middle still counts it. */
export function recordAttempt(step: Step, repair: Repair): void {
  const { record, clock } = step;
  const { incident } = record;
  if (incident) incident.repairs = [...incident.repairs.slice(1 - MOST_REPAIRS_KEPT), repair];
  if (repair.step === 'reconnect') {
    record.reconnectedAt = clock.now;
    if (incident) incident.reconnects++;
  }
  if (repair.step !== 'restart') return;
  // The new claude gets a reconnect of its own: that is the one cure for a cached failure.
  Object.assign(record, { lastRestart: { at: clock.now }, reconnectedAt: undefined, streak: undefined });
  if (repair.byHand) return;
  record.recentRestarts = [...recentRestarts(step), clock.now];
  if (incident) incident.restarts++;
}

export function recordOutcome(step: Step, repair: Repair, problem: string | undefined): void {
  const { record } = step;
  repair.ok = problem === undefined;
  note(step, problem ? 'error' : 'notice', problem ? `${repair.step} failed: ${problem}` : `${repair.step} done`);
  if (repair.step !== 'restart') return;
  if (record.lastRestart) record.lastRestart.ok = repair.ok;
  if (problem && !repair.byHand) postOnce(step, 'restart-failed', { text: say.restartFailed(step, problem) });
}

export function renewBudget({ record }: Pick<Step, 'record'>): void {
  record.recentRestarts = [];
  if (record.incident) Object.assign(record.incident, { reconnects: 0, restarts: 0, gaveUp: undefined });
}
