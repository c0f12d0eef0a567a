import type { Clock } from '../../system/clock.ts';
import { MINUTE } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';
import type { State } from '../model/state.ts';
import { peekState } from './store.ts';

/** How late a tick may be. */
const LEEWAY = 2 * MINUTE;

export interface LastTick {
  ageMs: number;
  isOverdue: boolean;
}

/** Undefined when no tick has ever run. */
export function lastTick(
  { lastTickAt, tickInterval = MINUTE, clock: last }: State,
  clock: Clock,
): LastTick | undefined {
  if (lastTickAt === undefined) return undefined;
  const ageMs = clock.now - lastTickAt;
  // No tick is owed for the time that the host was off or asleep.
  const awakeMs = last?.bootId === clock.bootId ? clock.awake - last.awake : clock.awake;
  return { ageMs, isOverdue: Math.min(ageMs, awakeMs) > Math.max(tickInterval, MINUTE) + LEEWAY };
}

/** The time since the last tick, when that is too long. */
export function overdueBy(stateDir: string): number | undefined {
  const stored = attempt(() => peekState(stateDir));
  const tick = stored && lastTick(stored.state, stored.clock);
  return tick?.isOverdue ? tick.ageMs : undefined;
}
