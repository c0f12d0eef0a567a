import { readClock } from '../../../system/clock.ts';
import { describeError } from '../../../system/errors.ts';
import { log } from '../../../system/log.ts';
import { failure, type Result } from '../../../system/result.ts';
import { recordAttempt, recordResult } from '../../incident/budget.ts';
import { label } from '../../incident/lexicon.ts';
import type { RepairStep, RestartReport } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { subjectOf } from '../../model/state.ts';
import { observe } from '../../observe/observe.ts';
import type { Context } from '../context.ts';

/** A fresh look at one session, which leaves the state as it is. */
export async function observeAgain({ settings, sessions, store }: Context, name: string): Promise<Snapshot> {
  const { snapshots } = await observe(settings, sessions, store.state, readClock(store.state.clock), { only: name });
  return snapshots[0] as Snapshot;
}

/** Saves the attempt, makes it, and saves how it went. */
export async function attemptRepair(
  { store }: Context,
  { subject, step, byHand }: { subject: string; step: RepairStep; byHand?: boolean },
  act: () => Promise<Result<RestartReport>>,
): Promise<Result<RestartReport>> {
  const clock = readClock(store.state.clock);
  const record = subjectOf(store.state, subject, clock);
  const repair = { step, at: clock.now, byHand };
  recordAttempt(record, repair, clock);
  store.save();
  log('notice', `${label(subject)} trying a ${step}${byHand ? ', by hand' : ''}`);
  const result = await act().catch((error: unknown) => failure(describeError(error)));
  recordResult(record, repair, result);
  store.save();
  log(result.ok ? 'notice' : 'error', `${label(subject)} ${step} ${result.ok ? 'done' : `failed: ${result.reason}`}`);
  return result;
}
