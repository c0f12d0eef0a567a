import { FAULTS } from '../../config/faults.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import type { Plan } from '../model/repair.ts';
import type { Incident } from '../model/state.ts';
import type { Faulty } from '../model/verdict.ts';
import * as budget from './budget.ts';
import type { OpenCase } from './case.ts';

/** A repair that worked needs this long to show. */
const TAKES_EFFECT = 5 * SECOND;
/** Under a minute, so that the timer's next tick is always late enough. */
const RETRY_AFTER = 50 * SECOND;
/** Doubled for each further restart in the budget's window. */
const WAIT_AFTER_CURE = 15 * SECOND;
/** Multiplied by the restarts that have not cured this incident, so that they outlast a passing cause. */
const WAIT_AFTER_FAILURE = 3 * MINUTE;

function planRestart({ record, clock, obstacles }: OpenCase, incident: Incident, verdict: Faulty): Plan {
  const { restartAfter } = FAULTS[verdict.state];
  if (restartAfter === undefined) return { kind: 'none' };
  const recent = budget.recentRestarts(record, clock).length;
  if (incident.restarts >= budget.RESTARTS_PER_INCIDENT) return { kind: 'spent', restarts: incident.restarts };
  if (incident.gaveUp || recent >= budget.RESTARTS_PER_WINDOW) {
    return { kind: 'spent', restarts: budget.RESTARTS_PER_WINDOW, within: budget.RESTART_WINDOW };
  }
  if (obstacles?.restart) return obstacles.restart;
  const wait = incident.restarts * WAIT_AFTER_FAILURE || WAIT_AFTER_CURE * 2 ** (recent - 1);
  const at = Math.max(
    (record.lastRestart?.at ?? -Infinity) + wait,
    (verdict.since ?? incident.faultSince) + restartAfter,
    verdict.restartAt ?? 0,
  );
  return clock.now < at ? { kind: incident.restarts > 0 ? 'retry' : 'wait', at } : { kind: 'restart' };
}

/** The gentlest repair that is allowed now, or why there is none. */
export function planRepair(open: OpenCase, incident: Incident, verdict: Faulty): Plan {
  const { record, clock, action, obstacles = {} } = open;
  if (action === 'notify' || verdict.incurable) return { kind: 'none' };
  const { reconnect, kill } = FAULTS[verdict.state];
  const last = incident.repairs.at(-1);
  if (last?.ok && clock.now < last.at + TAKES_EFFECT) return { kind: 'settling', at: last.at + TAKES_EFFECT };
  const mayRetry = clock.now - (last?.at ?? -Infinity) >= RETRY_AFTER;
  if (kill) return obstacles.kill ?? { kind: mayRetry ? 'kill' : 'none' };

  const restart = planRestart(open, incident, verdict);
  if (action !== 'heal' || !reconnect) return restart;
  // A reconnect that only has to wait is still gentler than a restart.
  if (obstacles.reconnect)
    return obstacles.reconnect.kind === 'in-use' || restart.kind === 'none' ? obstacles.reconnect : restart;
  const isFirst = incident.reconnects === 0;
  // A reconnect that did not cure it is repeated only while no restart is allowed.
  const isRepeatDue = restart.kind !== 'restart' && mayRetry && incident.reconnects < budget.RECONNECTS_PER_FAULT;
  const hasBudget = budget.recentReconnects(record, clock).length < budget.RECONNECTS_PER_WINDOW;
  return hasBudget && (isFirst || isRepeatDue) ? { kind: 'reconnect' } : restart;
}
