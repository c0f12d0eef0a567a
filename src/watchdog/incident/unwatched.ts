import { MINUTE } from '../../system/duration.ts';
import type { OpenCase } from './case.ts';
import * as say from './lexicon.ts';
import { post } from './outbox.ts';

const UNKNOWN_TOO_LONG = 10 * MINUTE;

/** Tells once that a session has long been impossible to examine, and again when that is over. */
export function followUnknown(open: OpenCase, isPaused: boolean): void {
  const { record, clock, state, subject, verdict } = open;
  if (verdict.state !== 'UNKNOWN') {
    if (record.unknown?.told) post(state, { subject, kind: 'recovery', text: say.canSeeAgain(open), silent: true });
    record.unknown = undefined;
    return;
  }
  if (verdict.expected) return;
  record.unknown ??= { since: clock.now };
  if (isPaused || record.unknown.told || clock.now - record.unknown.since < UNKNOWN_TOO_LONG) return;
  record.unknown.told = true;
  post(state, { subject, kind: 'warning', ...say.cannotSee(open, verdict.detail, record.unknown.since) });
}

/** Tells once, without a sound, that a session is stopped on purpose. */
export function followStopped(open: OpenCase, isPaused: boolean): void {
  const { record, state, subject, verdict } = open;
  if (verdict.state === 'HEALTHY') record.toldStopped = undefined;
  if (verdict.state !== 'STOPPED' || record.toldStopped || isPaused) return;
  record.toldStopped = true;
  post(state, { subject, kind: 'warning', ...say.stopped(open, verdict), cures: verdict.cures, silent: true });
}
