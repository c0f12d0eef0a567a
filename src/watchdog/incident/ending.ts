import { FAULTS } from '../../config/faults.ts';
import { toEpisode } from '../model/episode.ts';
import type { Notice } from '../model/notice.ts';
import type { Incident } from '../model/state.ts';
import type { Healthy } from '../model/verdict.ts';
import type { OpenCase } from './case.ts';
import * as say from './lexicon.ts';
import { post, withdraw } from './outbox.ts';

const MOST_QUOTED = 3;
/** They wait in the state only while the history file cannot be written. */
const MOST_ENDED_KEPT = 500;

/** Closes the incident with no message, and returns its notices that were never sent. */
export function closeIncident({
  state,
  subject,
  track,
  clock,
}: Pick<OpenCase, 'state' | 'subject' | 'track' | 'clock'>): Notice[] {
  const { incident } = track;
  Object.assign(track, { incident: undefined, streak: undefined });
  if (!incident) return [];
  state.ended = [...state.ended.slice(1 - MOST_ENDED_KEPT), { ...toEpisode(subject, incident, clock), to: clock.wall }];
  return withdraw(state, subject, incident.id);
}

export function tellLostMessages(open: OpenCase, { backlog }: Healthy): void {
  const lost = backlog?.lost ?? [];
  const quoted = lost.slice(0, MOST_QUOTED);
  for (const replyTo of quoted) {
    const more = replyTo === quoted.at(-1) ? lost.length - quoted.length : 0;
    post(open.state, { subject: open.subject, kind: 'warning', ...say.messageLost(open, replyTo, more), replyTo });
  }
}

/** A recovery is sent only after an alert. An incident whose alerts were all still unsent gets one summary instead. */
export function resolveIncident(open: OpenCase, incident: Incident, verdict: Healthy): void {
  const { state, subject, clock } = open;
  const withdrawn = closeIncident(open);
  // These faults end only on evidence. With none, as after the state was lost, there is nothing true to say.
  if (['conversation', 'account'].includes(open.topic) && !verdict.proof) return;
  const unsent = withdrawn.filter(({ fault }) => fault && !incident.told.includes(fault));
  const untold = [...new Set(unsent.flatMap(({ fault }) => fault ?? []))];
  const mayHaveArrived = unsent.flatMap(({ fault, unconfirmed }) => (unconfirmed && fault) || []);
  const silent = !incident.rang || incident.faults.every((fault) => FAULTS[fault].ending);
  const notice = {
    subject,
    kind: 'recovery',
    incident: incident.id,
    via: incident.via,
    cures: verdict.cures,
    silent,
  } as const;

  // During flapping an update can have gone out with no alert before it.
  const wasUpdated = incident.rang && incident.alerts.length === 0 && withdrawn.length === 0;
  if (wasUpdated || [...incident.told, ...mayHaveArrived].some((fault) => FAULTS[fault].ending !== 'untold')) {
    post(state, { ...notice, text: say.recovery(open, incident, verdict, untold) });
  } else if (untold.some((fault) => clock.now - incident.since >= (FAULTS[fault].trivialUnder ?? 0))) {
    post(state, { ...notice, text: say.missed(open, incident, verdict) });
  }
}
