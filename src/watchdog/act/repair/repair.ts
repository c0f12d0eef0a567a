import { SECOND } from '../../../system/duration.ts';
import type { Process } from '../../../system/process.ts';
import { killProcess } from '../../../system/signal.ts';
import { isAttended } from '../../../terminal/pane.ts';
import type { Decision } from '../../incident/decide.ts';
import { notReconnected } from '../../incident/lexicon.ts';
import { explainPlan, type Plan, planRepair } from '../../incident/repair.ts';
import { note, postOnce } from '../../incident/step.ts';
import { isFaulty } from '../../model/verdict.ts';
import { withDeadStdin } from '../../observe/strays.ts';
import type { Context } from '../context.ts';
import { attemptRepair, type FreshLook, inStep, lookAgain } from './attempt.ts';
import { RECONNECT_TIME, tryReconnect } from './reconnect.ts';
import { restart, TELLING_TIME } from './restart.ts';

/** Starting many claudes at once could starve them all. */
const AT_ONCE = 4;
const LOOKING_TIME = 10 * SECOND;

/** The tick's plan may be seconds old, and it did not ask tmux whether somebody is at the keyboard. */
async function planAgain(
  context: Context,
  name: string,
  mayReconnect: boolean,
): Promise<{ look: FreshLook; plan: Plan }> {
  const look = await lookAgain(context, name);
  const { verdict, launch, seen, claude } = look;
  if (isFaulty(verdict) && launch?.pane && (await isAttended(launch.pane))) verdict.hindrance = { kind: 'typing' };
  return inStep(context, name, (step) => {
    const plan = planRepair(step, verdict, seen.session.settings.action, mayReconnect && claude !== undefined);
    explainPlan(step, plan, verdict);
    return { look, plan };
  });
}

async function repairSession(context: Context, name: string): Promise<void> {
  if (context.timeLeft() < LOOKING_TIME) return;
  const first = await planAgain(context, name, true);
  if (first.plan.do === 'restart') await restart(context, first.look);
  if (first.plan.do !== 'reconnect' || context.timeLeft() < RECONNECT_TIME + TELLING_TIME) return;

  const problem = await tryReconnect(context, first.look);
  if (!problem || context.timeLeft() < LOOKING_TIME) return;
  const { look, plan } = await planAgain(context, name, false);
  inStep(context, name, (step) => {
    // A restart, or word of why there is none, says enough to the owner.
    const isSaid = plan.do !== undefined || plan.because === 'hindered';
    if (isSaid || postOnce(step, 'not-reconnected', { text: notReconnected(step, problem) })) {
      note(step, 'warning', `not reconnected: ${problem}`);
    }
  });
  if (plan.do === 'restart') await restart(context, look);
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
