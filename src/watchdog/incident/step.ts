import type { Action } from '../../config/schema.ts';
import type { Notice, State, Subject } from '../model/state.ts';
import type { Verdict } from '../model/verdict.ts';
import { label, type Scene } from './lexicon.ts';

/** One subject's verdict, with the settings that bear on it. */
export interface Case {
  subject: string;
  verdict: Verdict;
  action: Action;
  remindEvery?: number;
  /** Sessions with the same value share a login and an owner. */
  account?: string;
}

type Level = 'error' | 'warning' | 'notice';

export interface JournalLine {
  level: Level;
  text: string;
}

/** One subject within one tick. The functions that take it change `state` and `record` in place. */
export interface Step extends Scene {
  state: State;
  record: Subject;
  journal: JournalLine[];
}

/** Far above what flapping lets through in a day, and a bound for an owner who cannot be reached for months. */
const MOST_NOTICES_PER_SUBJECT = 20;

export function note({ journal, subject }: Step, level: Level, text: string): void {
  journal.push({ level, text: `${label(subject)} ${text}` });
}

export function post(state: State, notice: Omit<Notice, 'id'>): void {
  state.outbox.push({ ...notice, id: state.nextNoticeId++ });
  const own = state.outbox.filter(({ subject }) => subject === notice.subject);
  const oldest = own.length > MOST_NOTICES_PER_SUBJECT && own.find(({ fault }) => !fault);
  if (oldest) state.outbox.splice(state.outbox.indexOf(oldest), 1);
}

/** Says something about the open incident, unless what `key` names has been said. */
export function postOnce(step: Step, key: string, notice: Pick<Notice, 'text' | 'fault'>): boolean {
  const { incident } = step.record;
  if (!incident || incident.raised.includes(key)) return false;
  incident.raised.push(key);
  post(step.state, { ...notice, subject: step.subject, incident: incident.id });
  return true;
}

export function markDelivered(state: State, notices: Notice[], now: number): void {
  const delivered = new Set(notices.map(({ id }) => id));
  state.outbox = state.outbox.filter(({ id }) => !delivered.has(id));
  for (const { subject, fault, incident: id } of notices) {
    const incident = state.subjects[subject]?.incident;
    if (!fault || !incident || incident.id !== id) continue;
    incident.told = [...new Set([...incident.told, fault])];
    incident.toldAt = now;
  }
}
