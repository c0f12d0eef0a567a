import type { Fault } from '../../config/fault-names.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Doubt, Finding } from '../model/verdict.ts';

/** Answers with a finding when its fault applies, a doubt when it cannot say yet, and otherwise nothing. */
export type Rule = readonly [Fault, (snapshot: Snapshot) => Finding | Doubt | false | undefined];
