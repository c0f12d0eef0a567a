import type { Fault } from '../../config/fault-names.ts';
import { FAULTS, hasRepair } from '../../config/faults.ts';
import { MINUTE } from '../../system/duration.ts';
import type { Incident, Repair } from '../model/state.ts';
import type { Doubt, Faulty, Healthy } from '../model/verdict.ts';
import { isMuted } from './flapping.ts';
import * as say from './lexicon.ts';
import { type Case, post, postOnce, type Step } from './step.ts';

const UNKNOWN_TOO_LONG = 10 * MINUTE;

/** Whether the owner has been told, or will be, about this incident. */
export function isAnnounced({ raised, faults }: Incident): boolean {
  return faults.some((fault) => raised.some((key) => key.startsWith(fault)));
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
  const { clock, state, subject } = step;
  const { accountWide, ending } = FAULTS[verdict.state];
  if (accountWide && !incident.raised.includes(verdict.state)) {
    const siblings = cases.filter(({ account }) => account === own.account);
    if (isCovered(step, verdict, siblings)) incident.covered = verdict.state;
    if (incident.covered === verdict.state) return;
  }
  if (!ending && isMuted(step, incident, verdict)) return;
  const since = verdict.since ?? (incident.faults.length > 1 ? incident.faultSince : incident.since);
  const key = verdict.key ? `${verdict.state}:${verdict.key}` : verdict.state;
  postOnce(step, key, {
    text: say.alert(step, verdict, since, repair),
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
    wasOther: !faults.some(hasRepair),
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

/**
 * An error of Claude's can stand for days. When the link fails and comes back meanwhile, that is told, and the next
 * failure of the link is news again, with a budget of its own.
 */
export function tellLinkBack(step: Step, incident: Incident, was: Fault, verdict: Faulty): void {
  if (!verdict.isLinkUp || !hasRepair(was)) return;
  if (incident.raised.includes(was))
    post(step.state, { subject: step.subject, text: say.linkBack(step, was, verdict.state, incident.repairs) });
  const stands = (key: string): boolean => incident.faults.some((fault) => !hasRepair(fault) && key.startsWith(fault));
  Object.assign(incident, { raised: incident.raised.filter(stands), reconnects: 0, restarts: 0, gaveUp: undefined });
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
