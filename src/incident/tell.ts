import { MINUTE } from '../config/duration.ts';
import { FAULTS } from '../diagnose/faults.ts';
import type { Doubt, Faulty, Healthy } from '../diagnose/verdict.ts';
import * as say from '../lexicon/notices.ts';
import type { Incident, Repair } from './state.ts';
import { type Case, note, post, postOnce, type Step } from './step.ts';

const FLAPPING_INCIDENTS = 3;
const FLAPPING_WITHIN = 30 * MINUTE;
const CALM = 10 * MINUTE;
const UNKNOWN_TOO_LONG = 10 * MINUTE;
const COUNTED = 'counted';

/** Whether the owner has been told, or will be, about this incident. */
export function isAnnounced({ raised, faults }: Incident): boolean {
  return faults.some((fault) => raised.some((key) => key.startsWith(fault)));
}

function countIncident(step: Step, incident: Incident, verdict: Faulty): void {
  const { record, clock, state, subject } = step;
  if (incident.raised.includes(COUNTED) || incident.told.length > 0) return;
  incident.raised.push(COUNTED);
  record.recentIncidents = [...record.recentIncidents.filter((at) => clock.now - at < FLAPPING_WITHIN), clock.now];
  if (record.flapping || record.recentIncidents.length < FLAPPING_INCIDENTS) return;
  record.flapping = { lastBadAt: clock.now };
  note(step, 'warning', 'is flapping; alerts are held');
  post(state, { subject, text: say.flapping(step, verdict, FLAPPING_INCIDENTS, FLAPPING_WITHIN, CALM) });
}

/** A sibling's alert speaks for this session unless this one has had an answer since, which makes it a new outage. */
function isCovered({ state, subject }: Step, verdict: Faulty, siblings: Case[]): boolean {
  return siblings.some((sibling) => {
    const theirs = sibling.subject === subject ? undefined : state.subjects[sibling.subject]?.incident;
    return (
      theirs?.raised.includes(verdict.state) &&
      theirs.fault === verdict.state &&
      (verdict.answeredAt ?? 0) < theirs.faultSince
    );
  });
}

export function tellFault(
  step: Step,
  incident: Incident,
  verdict: Faulty,
  own: Case,
  cases: Case[],
  repair?: Repair['step'],
): void {
  const { record, clock, state, subject } = step;
  const { accountWide, ending } = FAULTS[verdict.state];
  if (accountWide && !incident.raised.includes(verdict.state)) {
    incident.covered ||= isCovered(
      step,
      verdict,
      cases.filter(({ account }) => account === own.account),
    );
    if (incident.covered) return;
  }
  if (!ending) {
    countIncident(step, incident, verdict);
    const openedAt = record.recentIncidents.at(-1) ?? 0;
    if (record.flapping && clock.now - openedAt < CALM) return;
  }
  const key = verdict.key ? `${verdict.state}:${verdict.key}` : verdict.state;
  postOnce(step, key, {
    text: say.alert(step, verdict, verdict.since ?? incident.since, repair),
    fault: verdict.state,
  });

  const isReminderDue =
    own.remindEvery && ending !== 'untold' && clock.now - (incident.toldAt ?? Infinity) >= own.remindEvery;
  if (isReminderDue && !state.outbox.some((notice) => notice.subject === subject)) {
    post(state, {
      subject,
      incident: incident.id,
      fault: verdict.state,
      text: say.reminder(step, verdict, incident.since),
    });
  }
}

/** A recovery follows only an alert that went out. Alerts that did not become one message. */
export function tellEnd(step: Step, incident: Incident, verdict: Healthy): void {
  const { state, subject, clock } = step;
  const isVoid = (notice: (typeof state.outbox)[number]): boolean =>
    notice.subject === subject && notice.incident === incident.id;
  const untold = state.outbox
    .filter(isVoid)
    .flatMap(({ fault }) => (fault && !incident.told.includes(fault) ? fault : []));
  state.outbox = state.outbox.filter((notice) => !isVoid(notice));

  const { since, faults, repairs, told } = incident;
  const outcome = {
    ...verdict,
    since,
    faults,
    repairs,
    wasOther: faults.every((fault) => !FAULTS[fault].reconnect && FAULTS[fault].restartAfter === undefined),
    mayHaveLost: !verdict.keepsMessages && faults.some((fault) => FAULTS[fault].losesMessages),
  };
  if (told.some((fault) => FAULTS[fault].ending !== 'untold')) {
    post(state, {
      subject,
      text: say.recovery(step, outcome, untold),
      silent: faults.every((fault) => FAULTS[fault].ending),
    });
  } else if (untold.some((fault) => clock.now - since >= (FAULTS[fault].trivialUnder ?? 0))) {
    post(state, { subject, text: say.missed(step, outcome, incident.detail) });
  }
}

export function followFlapping(step: Step, isWell: boolean): void {
  const { record, clock, state, subject } = step;
  if (!record.flapping) return;
  if (!isWell) record.flapping.lastBadAt = clock.now;
  if (clock.now - record.flapping.lastBadAt < CALM) return;
  Object.assign(record, { flapping: undefined, recentIncidents: [] });
  note(step, 'notice', 'is no longer flapping');
  post(state, { subject, text: say.steadyAgain(step, CALM) });
}

/** `doubt` is the verdict when that is UNKNOWN. */
export function followUnknown(step: Step, doubt: Doubt | undefined, isPaused: boolean): void {
  const { record, clock, state, subject } = step;
  if (doubt?.expected) return;
  if (!doubt) {
    if (record.unknown?.raised) post(state, { subject, text: say.canSeeAgain(step), silent: true });
    record.unknown = undefined;
    return;
  }
  record.unknown ??= { since: clock.now };
  if (isPaused || record.unknown.raised || clock.now - record.unknown.since < UNKNOWN_TOO_LONG) return;
  record.unknown.raised = true;
  post(state, { subject, text: say.cannotSee(step, doubt.detail, record.unknown.since) });
}
