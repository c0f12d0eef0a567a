import type { Clock } from '../../system/clock.ts';
import { HOUR, MINUTE } from '../../system/duration.ts';
import type { RestartReport } from '../model/repair.ts';
import type { Incident, Repair, Subject } from '../model/state.ts';

export const RESTARTS_PER_INCIDENT = 3;
export const RESTARTS_PER_WINDOW = 5;
export const RESTART_WINDOW = 2 * HOUR;
export const RECONNECTS_PER_FAULT = 3;
export const RECONNECTS_PER_WINDOW = 15;
const RECONNECT_WINDOW = 10 * MINUTE;
const MOST_REPAIRS_KEPT = 30;

export const recentRestarts = (record: Subject, { now }: Clock): number[] =>
  record.recentRestarts.filter((at) => now - at < RESTART_WINDOW);

export const recentReconnects = (record: Subject, { now }: Clock): number[] =>
  record.recentReconnects.filter((at) => now - at < RECONNECT_WINDOW);

const repairable = ({ tracks }: Subject): Incident | undefined => (tracks.link ?? tracks.host)?.incident;

/** To be saved before the attempt is made, so that it still counts after a crash in the middle of it. */
export function recordAttempt(record: Subject, repair: Repair, clock: Clock): void {
  const incident = repairable(record);
  if (incident) incident.repairs = [...incident.repairs.slice(1 - MOST_REPAIRS_KEPT), repair];
  if (repair.step === 'reconnect') {
    record.recentReconnects = [...recentReconnects(record, clock), repair.at];
    if (incident) incident.reconnects++;
  }
  if (repair.step !== 'restart') return;
  record.lastRestart = { at: repair.at };
  if (record.tracks.link) record.tracks.link.streak = undefined;
  // The new claude gets reconnects of its own, since only a reconnect cures a cached failure of the plugin.
  if (incident) incident.reconnects = 0;
  if (repair.byHand) return;
  record.recentRestarts = [...recentRestarts(record, clock), repair.at];
  if (incident) incident.restarts++;
}

export function recordResult(
  record: Subject,
  repair: Repair,
  result: Pick<Repair, 'ok' | 'reason'> & RestartReport,
): void {
  Object.assign(repair, result);
  if (repair.step === 'restart' && record.lastRestart) record.lastRestart.ok = result.ok;
}

export function renewBudget(record: Subject): void {
  Object.assign(record, { recentRestarts: [], recentReconnects: [] });
  const incident = repairable(record);
  if (!incident) return;
  const explained = incident.explained.filter((kind) => kind !== 'spent');
  Object.assign(incident, { reconnects: 0, restarts: 0, gaveUp: undefined, explained });
}
