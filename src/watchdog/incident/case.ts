import type { Fault, Topic } from '../../config/faults.ts';
import type { Action } from '../../config/schema.ts';
import type { Obstacles } from '../model/repair.ts';
import type { State, Subject, Track } from '../model/state.ts';
import { isFaulty, type Verdict } from '../model/verdict.ts';
import { label, type Scene } from './lexicon.ts';

/** The verdict on one topic of one subject, with the settings that bear on it. */
export interface Case {
  subject: string;
  topic: Topic;
  verdict: Verdict;
  action: Action;
  remindEvery?: number;
  /** Faults that are not checked. */
  off?: Fault[];
  obstacles?: Obstacles;
  /** For an account: the sessions that have met its fault. */
  affected?: string[];
}

export interface JournalLine {
  level: 'error' | 'warning' | 'notice';
  text: string;
}

/** A case while it is being decided. The functions that take it change `state`, `record` and `track` in place. */
export interface OpenCase extends Case, Scene {
  state: State;
  record: Subject;
  track: Track;
  journal: JournalLine[];
}

export function note(
  { journal, subject }: Pick<OpenCase, 'journal' | 'subject'>,
  level: JournalLine['level'],
  text: string,
): void {
  journal.push({ level, text: `${label(subject)} ${text}` });
}

/** The one case that describes each subject: its link's fault, else its first other fault, else its link's state. */
export function leadingCases(cases: Case[]): Map<string, Case> {
  const leading = new Map<string, Case>();
  for (const each of cases) {
    for (const subject of each.affected ?? [each.subject]) {
      const first = leading.get(subject)?.verdict;
      if (!first || (isFaulty(each.verdict) && !isFaulty(first) && first.state !== 'STOPPED'))
        leading.set(subject, each);
    }
  }
  return leading;
}
