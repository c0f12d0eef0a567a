import { failure, type Result } from '../../../system/result.ts';
import type { Obstacle } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';

const NOT_OURS = 'the watchdog started neither of them';

export async function giveWayObstacle(_seen: Snapshot): Promise<Obstacle | undefined> {
  return { kind: 'impossible', reason: NOT_OURS };
}

/** Ends the claude that the watchdog started, now that the owner's own is running. */
export async function giveWay(_seen: Snapshot): Promise<Result> {
  return failure(NOT_OURS);
}
