import { SECOND } from '../../../system/duration.ts';
import type { Process } from '../../../system/process.ts';
import { failure, type Result } from '../../../system/result.ts';
import { killProcess } from '../../../system/signal.ts';
import { diagnose } from '../../diagnose/diagnose.ts';
import type { Decision } from '../../incident/decide.ts';
import type { RepairStep } from '../../model/repair.ts';
import { isSession, linkIncident } from '../../model/state.ts';
import { isFaulty } from '../../model/verdict.ts';
import type { Observation } from '../../observe/observe.ts';
import { withDeadStdin } from '../../observe/strays.ts';
import type { Context } from '../context.ts';
import { attemptRepair, observeAgain } from './attempt.ts';
import { giveWay } from './give-way.ts';
import { findObstacles } from './obstacles.ts';
import { RECONNECT_TIME, reconnectChannel } from './reconnect.ts';
import { restart } from './restart.ts';

/** Starting many claudes at once could starve them all. */
const AT_ONCE = 4;
/** With time to tell the owner how it went. */
const TIME_NEEDED = RECONNECT_TIME + 3 * SECOND;

async function killStrays(strays: Process[]): Promise<Result> {
  const survivors = withDeadStdin(strays).filter((stray) => !killProcess(stray));
  return survivors.length > 0
    ? failure(`could not kill pid ${survivors.map(({ pid }) => pid).join(', ')}`)
    : { ok: true };
}

/** Returns whether the repair was attempted. */
async function repairSession(
  context: Context,
  subject: string,
  step: RepairStep,
  { snapshots }: Observation,
): Promise<boolean> {
  const planned = snapshots.find(({ session }) => session.name === subject);
  // A reconnect checks the pane as it types. The others end processes, so the fault must still be there just before.
  const seen = step === 'reconnect' && planned ? planned : await observeAgain(context, subject);
  if (seen !== planned) {
    const verdict = diagnose(seen);
    const isSameFault = isFaulty(verdict) && verdict.state === linkIncident(context.store.state, subject)?.fault;
    if (!isSameFault || verdict.incurable || (await findObstacles(seen, verdict.state))[step]) return false;
  }
  const act = {
    reconnect: () => reconnectChannel(seen),
    restart: () => restart(context, seen),
    kill: () => giveWay(seen),
  };
  await attemptRepair(context, { subject, step }, act[step]);
  return true;
}

/** Returns whether any was attempted. What there is no time for stays due, and the next tick does it. */
export async function runRepairs(context: Context, repairs: Decision['repairs'], seen: Observation): Promise<boolean> {
  const waiting = repairs.values();
  let hasRepaired = false;
  const work = async (): Promise<void> => {
    for (const { subject, step } of waiting) {
      if (context.timeLeft() < TIME_NEEDED) return;
      const attempt = isSession(subject)
        ? repairSession(context, subject, step, seen)
        : attemptRepair(context, { subject, step }, () => killStrays(seen.host.strays));
      if (await attempt) hasRepaired = true;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return hasRepaired;
}
