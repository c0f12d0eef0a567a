import { hostname } from 'node:os';
import { join } from 'node:path';
import { SECOND } from '../config/duration.ts';
import { diagnose } from '../diagnose/diagnose.ts';
import type { Verdict } from '../diagnose/verdict.ts';
import type { Decision } from '../incident/decide.ts';
import { explainPlan, planRepair, recordAttempt, recordOutcome } from '../incident/repair.ts';
import { type Repair, subjectOf } from '../incident/state.ts';
import { note, postOnce, type Step } from '../incident/step.ts';
import { notReconnected, REPAIR_PROBLEMS } from '../lexicon/notices.ts';
import { readClock } from '../observe/clock.ts';
import { observe } from '../observe/observe.ts';
import { readPane, tmux } from '../observe/pane.ts';
import type { Process } from '../observe/process.ts';
import type { Snapshot } from '../observe/snapshot.ts';
import { withDeadStdin } from '../observe/strays.ts';
import { type Launch, readLaunches } from '../store/launches.ts';
import { describeError, redact } from '../system/errors.ts';
import { attempt, writeAtomically } from '../system/files.ts';
import { log } from '../system/log.ts';
import type { Context } from './context.ts';
import { paneForTyping, RECONNECT_TIME, type Refusal, reconnect } from './reconnect.ts';
import { killProcess } from './signal.ts';
import { runStartScript } from './start-script.ts';

export interface FreshLook {
  seen: Snapshot;
  verdict: Verdict;
  launch?: Launch;
  /** Its claude only happened to start the plugin, and is not ours to type into or to stop. */
  isBystander: boolean;
}

/** Starting many claudes at once could starve them all. */
const AT_ONCE = 4;
/** Kept back for telling the owner how it went. */
const TELLING_TIME = 3 * SECOND;
const LOOKING_TIME = 10 * SECOND;

/** Runs pure steps on the open state, and logs what they note. */
function inStep<T>({ ledger: { state } }: Context, subject: string, work: (step: Step) => T): T {
  const clock = readClock(state.clock);
  const step: Step = { state, record: subjectOf(state, subject, clock), journal: [], subject, host: hostname(), clock };
  const result = work(step);
  for (const { level, text } of step.journal) log(level, text);
  return result;
}

export async function lookAgain({ settings, sessions, ledger }: Context, name: string): Promise<FreshLook> {
  const sight = await observe(settings, sessions, ledger.state, readClock(ledger.state.clock), { only: name });
  const [seen] = sight.snapshots as [Snapshot];
  return {
    seen,
    verdict: diagnose(seen),
    launch: sight.launches[name] ?? attempt(() => readLaunches(ledger.dir)[name]),
    isBystander: !sight.launches[name],
  };
}

async function attemptRepair(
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

/** Undefined when it worked. */
export async function tryReconnect(
  context: Context,
  { seen, launch, isBystander }: FreshLook,
  byHand?: boolean,
): Promise<Refusal | undefined> {
  const { claude, session } = seen;
  if (!claude || !launch || isBystander) return { reason: REPAIR_PROBLEMS.noPane };
  const pane = await paneForTyping(claude);
  if ('reason' in pane) return pane;
  const reason = await attemptRepair(context, session.name, { step: 'reconnect', byHand }, async () => {
    const problem = await reconnect(seen, claude, pane, launch.server);
    if (problem || claude.channelSkipped !== undefined) return problem;
    const after = await lookAgain(context, session.name);
    return after.seen.claude?.channelSkipped === undefined ? undefined : REPAIR_PROBLEMS.skipped;
  });
  return reason === undefined ? undefined : { reason };
}

/** Saves the pane, then runs the start script. Answers with the problem, if there was one. */
export function restart(
  context: Context,
  { seen, launch, isBystander }: FreshLook,
  byHand?: boolean,
): Promise<string | undefined> {
  const { session } = seen;
  const claude = isBystander ? undefined : seen.claude;
  return attemptRepair(
    context,
    session.name,
    { step: 'restart', byHand, conversation: launch?.conversation },
    async () => {
      const pane = claude ? await readPane(claude) : launch?.pane;
      const screen = pane && (await tmux(pane, 'capture-pane', '-p', '-J', '-S', '-2000'));
      if (screen?.ok)
        attempt(() => writeAtomically(join(context.ledger.dir, `pane-${session.name}.txt`), redact(screen.stdout)));
      return runStartScript({ session, launch, claude }, Math.max(SECOND, context.timeLeft() - TELLING_TIME));
    },
  );
}

async function repairSession(context: Context, name: string): Promise<void> {
  const planFor = ({ seen, verdict }: FreshLook, mayReconnect: boolean): Repair['step'] | undefined =>
    inStep(context, name, (step) => {
      const plan = planRepair(step, verdict, seen.session.settings.action, mayReconnect && seen.claude !== undefined);
      explainPlan(step, plan, verdict);
      return plan.do;
    });
  if (context.timeLeft() < LOOKING_TIME) return;
  let look = await lookAgain(context, name);
  if (planFor(look, true) === 'reconnect') {
    if (context.timeLeft() < RECONNECT_TIME + TELLING_TIME) return;
    const refusal = await tryReconnect(context, look);
    if (!refusal || context.timeLeft() < LOOKING_TIME) return;
    look = await lookAgain(context, name);
    if (refusal.isAttended || planFor(look, false) !== 'restart') {
      inStep(context, name, (step) => {
        const isNews = postOnce(step, 'not-reconnected', { text: notReconnected(step, refusal.reason) });
        if (isNews) note(step, 'warning', `not reconnected: ${refusal.reason}`);
      });
      return;
    }
    inStep(context, name, (step) => note(step, 'warning', `not reconnected: ${refusal.reason}`));
  }
  if (planFor(look, false) === 'restart') await restart(context, look);
}

function killStrays(context: Context, subject: string, strays: Process[]): Promise<unknown> {
  return attemptRepair(context, subject, { step: 'kill' }, async () => {
    const survivors = withDeadStdin(strays).filter((stray) => !killProcess(stray));
    return survivors.length > 0 ? `could not kill pid ${survivors.map(({ pid }) => pid).join(', ')}` : undefined;
  });
}

/** What there is no time for stays due, and the next tick does it. */
export async function runRepairs(context: Context, repairs: Decision['repairs'], strays: Process[]): Promise<void> {
  const waiting = repairs.values();
  const work = async (): Promise<void> => {
    for (const { subject, step } of waiting) {
      await (step === 'kill' ? killStrays(context, subject, strays) : repairSession(context, subject));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
