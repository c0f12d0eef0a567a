import type { Fault } from '../../config/fault-names.ts';
import { type Clock, type Incident, pausedUntil, type Repair, type State, subjectOf, toWall } from '../model/state.ts';
import { isFaulty } from '../model/verdict.ts';
import { confirm } from './confirm.ts';
import { followFlapping } from './flapping.ts';
import { explainPlan, planRepair } from './repair.ts';
import { type Case, type JournalLine, note, type Step } from './step.ts';
import { followUnknown, tellEnd, tellFault, tellLinkBack } from './tell.ts';

export interface Moment {
  clock: Clock;
  host: string;
  /** Confirm by settle time as well as by counting ticks. */
  timed: boolean;
}

/** An incident as the history keeps it, in wall time. */
export interface Episode {
  subject: string;
  id: string;
  from: number;
  /** Absent while it is open. */
  to?: number;
  faults: Fault[];
  detail: string;
  repairs: Pick<Repair, 'step' | 'ok' | 'byHand'>[];
}

export interface Decision {
  state: State;
  journal: JournalLine[];
  repairs: { subject: string; step: Repair['step'] }[];
  ended: Episode[];
  /** The soonest moment at which another look could confirm a fault or a recovery. */
  recheckAt: number;
}

export function toEpisode(subject: string, { id, since, faults, detail, repairs }: Incident, clock: Clock): Episode {
  return {
    subject,
    id,
    from: toWall(clock, since),
    faults,
    detail,
    repairs: repairs.map(({ step, ok, byHand }) => ({ step, ok, byHand })),
  };
}

function decideCase(step: Step, own: Case, cases: Case[], timed: boolean, decision: Decision): void {
  const { record, subject, clock, state } = step;
  const { verdict } = own;
  const isPaused = pausedUntil(state, subject, clock.now) !== undefined;
  if (verdict.state !== record.lastState) {
    const level = verdict.state === 'HEALTHY' || verdict.state === 'STARTING' ? 'notice' : 'warning';
    note(step, level, verdict.detail ? `${verdict.state}: ${verdict.detail}` : `${record.lastState} is over`);
    record.lastState = verdict.state;
  }
  followUnknown(step, verdict.state === 'UNKNOWN' ? verdict : undefined, isPaused);

  if (verdict.state === 'HEALTHY') {
    if (record.incident) {
      decision.ended.push({ ...toEpisode(subject, record.incident, clock), to: clock.wall });
      tellEnd(step, record.incident, verdict);
    }
    followFlapping(step, record.incident === undefined);
    record.incident = undefined;
    record.streak = undefined;
  }
  if (verdict.state === 'STARTING') decision.recheckAt = Math.min(decision.recheckAt, verdict.recheckAt ?? Infinity);
  if (!isFaulty(verdict)) return;

  const was = record.incident?.fault;
  followFlapping(step, Boolean(verdict.isLinkUp && record.incident?.told.includes(verdict.state)));
  const { confirmed, dueAt = Infinity } = confirm(step, verdict, timed);
  if (confirmed && was && record.incident) tellLinkBack(step, record.incident, was, verdict);
  if (isPaused) return;
  decision.recheckAt = Math.min(decision.recheckAt, dueAt);
  if (!confirmed || !record.incident) return;
  const plan = planRepair(step, verdict, own.action);
  tellFault(step, record.incident, verdict, own, cases, plan.do);
  explainPlan(step, plan, verdict);
  if (plan.do) decision.repairs.push({ subject, step: plan.do });
}

/** A session that was removed or is now ignored leaves nothing behind but its history. */
function forgetOthers({ state, ended }: Decision, cases: Case[], clock: Clock): void {
  const watched = new Set(cases.map(({ subject }) => subject));
  for (const [subject, { incident }] of Object.entries(state.subjects)) {
    if (watched.has(subject)) continue;
    if (incident) ended.push({ ...toEpisode(subject, incident, clock), to: clock.wall });
    delete state.subjects[subject];
    state.outbox = state.outbox.filter((notice) => notice.subject !== subject);
  }
}

/** The whole alert and repair policy: no I/O, and `before` is left as it was. */
export function decide(before: State, cases: Case[], { clock, host, timed }: Moment): Decision {
  const state = {
    ...structuredClone({ ...before, memory: undefined }),
    memory: before.memory,
    clock,
    lastTickAt: clock.now,
  };
  const decision: Decision = { state, journal: [], repairs: [], ended: [], recheckAt: Infinity };
  const { journal } = decision;
  forgetOthers(decision, cases, clock);
  for (const own of cases) {
    const record = subjectOf(state, own.subject, clock);
    // Bad ticks from before a reboot were the shutdown.
    if (before.clock?.bootId !== clock.bootId) record.streak = undefined;
    decideCase({ state, record, journal, subject: own.subject, host, clock }, own, cases, timed, decision);
  }
  for (const [subject, until] of Object.entries(state.pauses)) {
    if (until <= clock.now) delete state.pauses[subject];
  }
  return decision;
}
