import { FAULTS, type Fault } from '../../../config/faults.ts';
import type { Obstacles } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { giveWayObstacle } from './give-way.ts';
import { reconnectObstacle } from './reconnect.ts';
import { restartObstacle } from './restart.ts';

/** What stands in the way of each repair that this fault has. It only looks. */
export async function findObstacles(seen: Snapshot, fault: Fault): Promise<Obstacles> {
  const traits = FAULTS[fault];
  const [reconnect, restart, kill] = await Promise.all([
    traits.reconnect && seen.session.settings.action === 'heal' ? reconnectObstacle(seen) : undefined,
    traits.restartAfter === undefined ? undefined : restartObstacle(seen),
    traits.kill ? giveWayObstacle(seen) : undefined,
  ]);
  return { reconnect, restart, kill };
}
