import type { Clock } from '../../system/clock.ts';
import type { Warning } from '../model/notice.ts';
import { REPAIR_STEPS, type RepairStep } from '../model/repair.ts';
import { pausedUntil, type State, subjectOf, WATCHDOG } from '../model/state.ts';
import { type Faulty, isFaulty } from '../model/verdict.ts';
import { alertOnce } from './alert.ts';
import { type Case, type JournalLine, leadingCases, note, type OpenCase } from './case.ts';
import { confirm } from './confirm.ts';
import { closeIncident, resolveIncident, tellLostMessages } from './ending.ts';
import { followFlapping } from './flapping.ts';
import * as say from './lexicon.ts';
import { post } from './outbox.ts';
import { planRepair } from './plan.ts';
import { followStopped, followUnknown } from './unwatched.ts';

export interface Moment {
  clock: Clock;
  host: string;
  timezone?: string;
  /** Confirm by settle time as well as by counting ticks. */
  timed: boolean;
  warnings?: Warning[];
}

export interface Decision {
  state: State;
  journal: JournalLine[];
  repairs: { subject: string; step: RepairStep }[];
  /** The soonest moment at which another look could confirm a fault, allow a repair or show a recovery. */
  recheckAt: number;
}

function decideFault(open: OpenCase, verdict: Faulty, timed: boolean, isPaused: boolean, decision: Decision): number {
  followFlapping(open, false);
  const confirmation = confirm(open, verdict, timed);
  if (isPaused) return Infinity;
  const { incident } = confirmation;
  if (!incident) return confirmation.dueAt;
  const plan = planRepair(open, incident, verdict);
  if (plan.kind === 'spent') incident.gaveUp = true;
  alertOnce(open, incident, verdict, plan);
  const step = REPAIR_STEPS.find((each) => each === plan.kind);
  if (step) decision.repairs.push({ subject: open.subject, step });
  return 'at' in plan ? plan.at : Infinity;
}

/** Returns when the case should be looked at again. */
function decideCase(open: OpenCase, timed: boolean, decision: Decision): number {
  const { track, verdict, topic } = open;
  const isPaused = pausedUntil(open.state, open.subject, open.clock.now) !== undefined;
  if (topic === 'link' || topic === 'host') {
    followUnknown(open, isPaused);
    followStopped(open, isPaused);
  }
  // Turning a fault off, or stopping the session, is no recovery.
  if (verdict.state === 'STOPPED' || (track.incident && open.off?.includes(track.incident.fault))) closeIncident(open);
  if (isFaulty(verdict)) return decideFault(open, verdict, timed, isPaused, decision);
  if (verdict.state === 'HEALTHY') {
    const { incident } = track;
    if (incident) resolveIncident(open, incident, verdict);
    tellLostMessages(open, verdict);
    followFlapping(open, !incident);
    track.streak = undefined;
  }
  return ('recheckAt' in verdict && verdict.recheckAt) || Infinity;
}

/** A session that was removed or is now ignored leaves nothing behind but its history. */
function forgetOthers(state: State, cases: Case[], clock: Clock): void {
  const watched = new Set(cases.map(({ subject }) => subject));
  for (const [subject, { tracks }] of Object.entries(state.subjects)) {
    if (watched.has(subject)) continue;
    for (const track of Object.values(tracks)) closeIncident({ state, subject, track, clock });
    delete state.subjects[subject];
    state.outbox = state.outbox.filter((notice) => notice.subject !== subject);
  }
}

function logChanges({ state, journal }: Decision, cases: Case[], clock: Clock): void {
  for (const [subject, { verdict }] of leadingCases(cases)) {
    const record = subjectOf(state, subject, clock);
    if (verdict.state === record.lastState) continue;
    const level = isFaulty(verdict) || verdict.state === 'UNKNOWN' ? 'warning' : 'notice';
    note(
      { journal, subject },
      level,
      verdict.detail ? `${verdict.state}: ${verdict.detail}` : `${record.lastState} is over`,
    );
    record.lastState = verdict.state;
  }
}

function warnOnce({ state, journal }: Decision, { warnings = [], host }: Moment): void {
  for (const { text } of warnings.filter(({ key }) => !state.warned.includes(key))) {
    journal.push({ level: 'warning', text });
    post(state, { subject: WATCHDOG, kind: 'warning', text: say.warning(host, text) });
  }
  state.warned = warnings.map(({ key }) => key);
}

/** The whole alert and repair policy: no I/O, and `before` is left as it was. */
export function decide(before: State, cases: Case[], moment: Moment): Decision {
  const { clock, host, timezone, timed } = moment;
  const { memory, ...rest } = before;
  const state = { ...structuredClone(rest), memory, clock, lastTickAt: clock.now };
  const decision: Decision = { state, journal: [], repairs: [], recheckAt: Infinity };
  forgetOthers(state, cases, clock);
  logChanges(decision, cases, clock);
  for (const each of cases) {
    const record = subjectOf(state, each.subject, clock);
    const track = record.tracks[each.topic] ?? {};
    // Bad ticks from before a reboot were the shutdown.
    if (before.clock?.bootId !== clock.bootId) track.streak = undefined;
    const open = { ...each, state, record, track, journal: decision.journal, host, timezone, clock };
    decision.recheckAt = Math.min(decision.recheckAt, decideCase(open, timed, decision));
    if (Object.values(track).some(Boolean)) record.tracks[each.topic] = track;
    else delete record.tracks[each.topic];
  }
  warnOnce(decision, moment);
  for (const [subject, until] of Object.entries(state.pauses)) {
    if (until <= clock.now) delete state.pauses[subject];
  }
  return decision;
}
