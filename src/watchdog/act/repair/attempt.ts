import { hostname } from 'node:os';
import { readClock } from '../../../system/clock.ts';
import { describeError } from '../../../system/errors.ts';
import { attempt } from '../../../system/files.ts';
import { log } from '../../../system/log.ts';
import { readPane } from '../../../terminal/pane.ts';
import { statusOnScreen } from '../../../terminal/screen.ts';
import { diagnose } from '../../diagnose/diagnose.ts';
import { recordAttempt, recordOutcome } from '../../incident/repair.ts';
import { note, type Step } from '../../incident/step.ts';
import type { Claude, Snapshot } from '../../model/snapshot.ts';
import { type Repair, subjectOf } from '../../model/state.ts';
import type { Verdict } from '../../model/verdict.ts';
import { observe } from '../../observe/observe.ts';
import { type Launch, readLaunches } from '../../store/launches.ts';
import type { Context } from '../context.ts';

export interface FreshLook {
  seen: Snapshot;
  verdict: Verdict;
  launch?: Launch;
  /** Ours to type into or to stop, which one that only happened to start the plugin is not. */
  claude?: Claude;
}

/** Runs pure steps on the open state, and logs what they note. */
export function inStep<T>({ ledger: { state } }: Context, subject: string, work: (step: Step) => T): T {
  const clock = readClock(state.clock);
  const step: Step = { state, record: subjectOf(state, subject, clock), journal: [], subject, host: hostname(), clock };
  const result = work(step);
  for (const { level, text } of step.journal) log(level, text);
  return result;
}

export async function lookAgain({ settings, sessions, ledger }: Context, name: string): Promise<FreshLook> {
  const sight = await observe(settings, sessions, ledger.state, readClock(ledger.state.clock), { only: name });
  const [seen] = sight.snapshots as [Snapshot];
  if (seen.claude) seen.claude.status ??= statusOnScreen((await readPane(seen.claude))?.screen ?? '');
  return {
    seen,
    verdict: diagnose(seen),
    launch: sight.launches[name] ?? attempt(() => readLaunches(ledger.dir)[name]),
    claude: sight.launches[name] && seen.claude,
  };
}

export async function attemptRepair(
  context: Context,
  subject: string,
  repair: Repair,
  act: () => Promise<string | undefined>,
): Promise<string | undefined> {
  inStep(context, subject, (step) => {
    recordAttempt(step, repair);
    note(step, 'notice', `trying a ${repair.step}${repair.byHand ? ', by hand' : ''}`);
  });
  context.ledger.save();
  const problem = await act().catch(describeError);
  inStep(context, subject, (step) => recordOutcome(step, repair, problem));
  context.ledger.save();
  return problem;
}
