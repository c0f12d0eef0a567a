import type { Fault } from '../../config/faults.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Finding, Inconclusive, Stopped } from '../model/verdict.ts';

/** Returns a finding when its fault applies, another state when that describes the session better, and otherwise nothing. */
export type Rule = (snapshot: Snapshot) => Finding | Inconclusive | Stopped | false | undefined;

export type Rules = Partial<Record<Fault, Rule>>;
