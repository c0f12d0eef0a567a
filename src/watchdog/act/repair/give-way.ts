import { attempt } from '../../../system/files.ts';
import { readEnviron } from '../../../system/process.ts';
import { failure, type Result } from '../../../system/result.ts';
import { endProcess } from '../../../system/signal.ts';
import { paneAddress, tmux } from '../../../terminal/pane.ts';
import type { Obstacle } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { findUse } from './in-use.ts';
import { REPAIR_PROBLEMS as say } from './restart-lexicon.ts';

export async function giveWayObstacle({ double }: Snapshot): Promise<Obstacle | undefined> {
  if (!double?.isStartedByWatchdog) return { kind: 'impossible', reason: say.notOurs };
  const reason = await findUse(double, { countsDraft: true });
  return reason ? { kind: 'in-use', reason } : undefined;
}

/** Ends the claude that the watchdog started, now that the owner's own is running. */
export async function giveWay({ double }: Snapshot): Promise<Result> {
  if (!double?.isStartedByWatchdog) return failure(say.notOurs);
  const pane = paneAddress(attempt(() => readEnviron(double.pid)) ?? {});
  // The start script has its pane stay open after claude exits, and this one is of no more use.
  if (pane) await tmux(pane, 'set-option', '-p', '-u', 'remain-on-exit');
  return (await endProcess(double)) ? { ok: true } : failure(say.wouldNotEnd(double.pid));
}
