import { MINUTE } from '../../system/duration.ts';
import type { Incident } from '../model/state.ts';
import type { Faulty } from '../model/verdict.ts';
import * as say from './lexicon.ts';
import { note, post, type Step } from './step.ts';

const FLAPPING_INCIDENTS = 3;
const FLAPPING_WITHIN = 30 * MINUTE;
const CALM = 10 * MINUTE;
const COUNTED = 'counted';

function countIncident(step: Step, incident: Incident, verdict: Faulty): void {
  const { record, clock, state, subject } = step;
  if (incident.raised.includes(COUNTED) || incident.raised.includes(verdict.state)) return;
  incident.raised.push(COUNTED);
  record.recentIncidents = [...record.recentIncidents.filter((at) => clock.now - at < FLAPPING_WITHIN), clock.now];
  if (record.flapping || record.recentIncidents.length < FLAPPING_INCIDENTS) return;
  record.flapping = { lastBadAt: clock.now };
  note(step, 'warning', 'is flapping; alerts are held');
  post(state, { subject, text: say.flapping(step, verdict, FLAPPING_INCIDENTS, FLAPPING_WITHIN, CALM) });
}

/** Counts the incident, and says whether its alerts are held: while the session flaps, until it has stayed down. */
export function isMuted(step: Step, incident: Incident, verdict: Faulty): boolean {
  const { record, clock } = step;
  countIncident(step, incident, verdict);
  return record.flapping !== undefined && clock.now - (record.recentIncidents.at(-1) ?? 0) < CALM;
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
