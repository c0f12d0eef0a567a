import { type Clock, toSteady } from '../../system/clock.ts';
import { SECOND } from '../../system/duration.ts';
import { MS_PER_TICK, type ProcessId } from '../../system/process.ts';
import type { Anchor } from '../model/anchor.ts';

const DRIFT_ALLOWED = 10 * SECOND;

export function hasRebooted(last: Clock | undefined, clock: Clock): boolean {
  return last !== undefined && last.bootId !== clock.bootId;
}

/** A reboot, a suspend or a clock step: each makes a healthy poller look as if it had long been silent. */
export function wasDisturbed(last: Clock | undefined, clock: Clock): boolean {
  const drifted = (on: 'wall' | 'awake'): boolean =>
    last !== undefined && Math.abs(clock[on] - last[on] - (clock.now - last.now)) > DRIFT_ALLOWED;
  return hasRebooted(last, clock) || drifted('wall') || drifted('awake');
}

export function startedAt({ start }: ProcessId, clock: Clock): number {
  return clock.now - clock.uptime + start * MS_PER_TICK;
}

/** Places a stamp once, so that a later clock step cannot age it. */
export function anchor(known: Anchor | undefined, stamp: number | undefined, clock: Clock): Anchor | undefined {
  if (stamp === undefined) return undefined;
  return known?.stamp === stamp ? known : { stamp, at: Math.min(clock.now, toSteady(clock, stamp)) };
}
