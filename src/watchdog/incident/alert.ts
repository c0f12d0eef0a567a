import { FAULTS } from '../../config/faults.ts';
import type { Plan } from '../model/repair.ts';
import type { Incident } from '../model/state.ts';
import type { Faulty } from '../model/verdict.ts';
import { note, type OpenCase } from './case.ts';
import { isMuted } from './flapping.ts';
import * as say from './lexicon.ts';
import { post } from './outbox.ts';

/** Dialogs and unanswered turns each add an alert to an incident that may last for days. */
const MOST_ALERTS_KEPT = 30;

function postAbout(
  open: OpenCase,
  incident: Incident,
  verdict: Faulty,
  plan: Plan,
  kind: 'alert' | 'update',
  lead: string,
): void {
  const { state, subject } = open;
  // A reconnect usually works within seconds, so nobody is woken for it.
  const silent = FAULTS[verdict.state].silent || plan.kind === 'reconnect';
  incident.rang ||= !silent;
  incident.explained = [...new Set([...incident.explained, plan.kind])];
  const fault = kind === 'alert' ? verdict.state : undefined;
  const texts = say.withAdvice(open, lead, verdict, plan);
  post(state, { subject, kind, incident: incident.id, fault, silent, via: incident.via, ...texts });
}

/** After the alert, the owner hears once of each reason why the fault is not being repaired. */
function needsUpdate(incident: Incident, verdict: Faulty, plan: Plan, isHeld: boolean): boolean {
  if (plan.kind === 'reconnect' || plan.kind === 'settling' || FAULTS[verdict.state].silent) return false;
  // Nothing has rung because a reconnect was to cure the fault, and it has not.
  if (!incident.rang && (!isHeld || incident.repairs.at(-1)?.step === 'reconnect')) return true;
  return ['retry', 'in-use', 'impossible', 'spent'].includes(plan.kind) && !incident.explained.includes(plan.kind);
}

/** Puts in the outbox whatever the owner has not yet been told about a confirmed fault. */
export function alertOnce(open: OpenCase, incident: Incident, verdict: Faulty, plan: Plan): void {
  const { clock, state, subject, remindEvery } = open;
  const { state: fault, key } = verdict;
  const { ending } = FAULTS[fault];
  const isHeld = !ending && isMuted(open, incident, verdict, plan);
  const wasExplained = incident.explained.includes(plan.kind);
  const isReminderDue = remindEvery && ending !== 'untold' && clock.now - (incident.toldAt ?? Infinity) >= remindEvery;

  if (!isHeld && !incident.alerts.some((alert) => alert.fault === fault && alert.key === key)) {
    incident.alerts = [...incident.alerts.slice(1 - MOST_ALERTS_KEPT), { fault, key }];
    const since = verdict.since ?? (incident.faults.length > 1 ? incident.faultSince : incident.since);
    postAbout(open, incident, verdict, plan, 'alert', say.alert(open, verdict, since));
  } else if (needsUpdate(incident, verdict, plan, isHeld)) {
    postAbout(open, incident, verdict, plan, 'update', say.update(open, verdict, incident.repairs.at(-1)));
  } else if (!isHeld && isReminderDue && !state.outbox.some((notice) => notice.subject === subject)) {
    postAbout(open, incident, verdict, plan, 'alert', say.reminder(open, verdict, incident.since));
  }
  const held = !wasExplained && incident.explained.includes(plan.kind) && say.whyHeld(open, plan);
  if (held) note(open, 'warning', held);
}
