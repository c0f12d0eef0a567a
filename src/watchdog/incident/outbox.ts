import { MINUTE, SECOND } from '../../system/duration.ts';
import { redact } from '../../system/errors.ts';
import type { Notice } from '../model/notice.ts';
import { findIncident, pausedUntil, type State } from '../model/state.ts';

/** More than flapping lets through in a day. It bounds the outbox of an owner who cannot be reached for months. */
const MOST_NOTICES_PER_SUBJECT = 20;
/** The wait before each repeat of a send that may have arrived. After the last repeat it counts as delivered. */
const REPEAT_AFTER = [45 * SECOND, 4 * MINUTE];

export function post(state: State, notice: Omit<Notice, 'id'>): void {
  const [text, botText] = [redact(notice.text), notice.botText && redact(notice.botText)];
  state.outbox.push({ ...notice, text, botText, id: state.nextNoticeId++ });
  const own = state.outbox.filter(({ subject }) => subject === notice.subject);
  const oldest = own.length > MOST_NOTICES_PER_SUBJECT && (own.find(({ kind }) => kind !== 'alert') ?? own[0]);
  if (oldest) state.outbox.splice(state.outbox.indexOf(oldest), 1);
}

/** Takes out the alerts and updates of an incident that is over, and returns them. */
export function withdraw(state: State, subject: string, incident: string): Notice[] {
  const stale = state.outbox.filter(
    (notice) => notice.subject === subject && notice.incident === incident && ['alert', 'update'].includes(notice.kind),
  );
  state.outbox = state.outbox.filter((notice) => !stale.includes(notice));
  return stale;
}

export function markDelivered(state: State, notices: Notice[], now: number, via?: string): void {
  const delivered = new Set(notices.map(({ id }) => id));
  state.outbox = state.outbox.filter(({ id }) => !delivered.has(id));
  for (const { subject, fault, incident: id } of notices) {
    const incident = findIncident(state, subject, id);
    if (fault && incident) Object.assign(incident, { told: [...new Set([...incident.told, fault])], toldAt: now, via });
  }
}

export function markUnconfirmed(state: State, notices: Notice[], now: number): void {
  for (const notice of notices) {
    const sends = (notice.unconfirmed?.sends ?? 0) + 1;
    const wait = REPEAT_AFTER[sends - 1];
    if (wait === undefined) markDelivered(state, [notice], now);
    else notice.unconfirmed = { sends, retryAt: now + wait };
  }
}

export const deliverable = (state: State, now: number): Notice[] =>
  state.outbox.filter(({ subject }) => !pausedUntil(state, subject, now));
