import { MINUTE } from '../../system/duration.ts';
import type { Plan } from '../model/repair.ts';
import type { Incident } from '../model/state.ts';
import type { Faulty } from '../model/verdict.ts';
import { note, type OpenCase } from './case.ts';
import * as say from './lexicon.ts';
import { post } from './outbox.ts';

const FLAPPING = { incidents: 3, within: 30 * MINUTE, calm: 10 * MINUTE };

function countIncident(open: OpenCase, incident: Incident, verdict: Faulty, plan: Plan): void {
  const { track, clock, state, subject } = open;
  if (incident.counted) return;
  incident.counted = true;
  track.recentIncidents = [
    ...(track.recentIncidents ?? []).filter((at) => clock.now - at < FLAPPING.within),
    clock.now,
  ];
  if (track.flapping || track.recentIncidents.length < FLAPPING.incidents) return;
  track.flapping = { lastBadAt: clock.now };
  note(open, 'warning', 'is flapping; alerts are held');
  incident.explained.push(plan.kind);
  const texts = say.withAdvice(open, say.flapping(open, verdict, FLAPPING), verdict, plan);
  post(state, { subject, kind: 'warning', incident: incident.id, ...texts, silent: plan.kind === 'reconnect' });
}

/** Counts the incident, and says whether its alerts are held. They are held during flapping, unless the fault lasts. */
export function isMuted(open: OpenCase, incident: Incident, verdict: Faulty, plan: Plan): boolean {
  const { track, clock } = open;
  countIncident(open, incident, verdict, plan);
  return track.flapping !== undefined && clock.now - (track.recentIncidents?.at(-1) ?? 0) < FLAPPING.calm;
}

export function followFlapping(open: OpenCase, isWell: boolean): void {
  const { track, clock, state, subject } = open;
  if (!track.flapping) return;
  if (!isWell) track.flapping.lastBadAt = clock.now;
  if (clock.now - track.flapping.lastBadAt < FLAPPING.calm) return;
  Object.assign(track, { flapping: undefined, recentIncidents: undefined });
  note(open, 'notice', 'is no longer flapping');
  post(state, { subject, kind: 'recovery', text: say.steadyAgain(open, FLAPPING.calm), silent: true });
}
