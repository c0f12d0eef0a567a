import { type Clock, toSteady } from '../../system/clock.ts';
import { SECOND } from '../../system/duration.ts';
import { MS_PER_TICK, type ProcessId, readProcess } from '../../system/process.ts';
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

let ownStart: { sinceBoot: number; awake: number } | undefined;

/**
 * The time since the boot that process starts are counted from. In a container, lxcfs makes /proc/uptime count from the
 * container's start instead. That shows as an uptime too short for this very process to have started.
 */
function kernelUptime({ uptime, awake }: Clock): number {
  ownStart ??= {
    sinceBoot: (readProcess(process.pid)?.start ?? 0) * MS_PER_TICK,
    awake: Number(process.hrtime.bigint() / 1_000_000n) - process.uptime() * SECOND,
  };
  const atLeast = Math.round(ownStart.sinceBoot + awake - ownStart.awake);
  return uptime > atLeast - SECOND ? uptime : Math.max(atLeast, awake);
}

/** When a process started, on the steady clock. */
export function startedAt({ start }: ProcessId, clock: Clock): number {
  return clock.now - kernelUptime(clock) + start * MS_PER_TICK;
}

/** Converts a wall time to the steady clock once, so that setting the system clock later does not change its age. */
export function anchor(known: Anchor | undefined, stamp: number | undefined, clock: Clock): Anchor | undefined {
  if (stamp === undefined) return undefined;
  return known?.stamp === stamp ? known : { stamp, at: Math.min(clock.now, toSteady(clock, stamp)) };
}
