import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { SECOND } from './duration.ts';

const time = z.number();
/** `now` is the steady clock: it advances only by time that really passed, so setting the system clock changes no decision. */
export const Clock = z.object({ now: time, wall: time, bootId: z.string(), uptime: time, awake: time });
export type Clock = z.infer<typeof Clock>;

export function toWall(clock: Clock, steady: number): number {
  return Math.round(steady - clock.now + clock.wall);
}

export function toSteady(clock: Clock, wall: number): number {
  return Math.round(wall - clock.wall + clock.now);
}

export function advanceClock(last: Clock | undefined, reading: Omit<Clock, 'now'>): Clock {
  const { wall, bootId, uptime } = reading;
  if (!last) return { ...reading, now: wall };
  // Across a reboot only the wall clock knows, and it may not have been set yet.
  const sinceLastBoot = wall >= last.wall ? wall - last.wall : uptime;
  const elapsed = last.bootId === bootId ? Math.max(0, uptime - last.uptime) : sinceLastBoot;
  return { ...reading, now: last.now + elapsed };
}

export function readClock(last?: Clock): Clock {
  return advanceClock(last, {
    bootId: readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(),
    uptime: Math.round(Number.parseFloat(readFileSync('/proc/uptime', 'utf8')) * SECOND),
    wall: Date.now(),
    awake: Number(process.hrtime.bigint() / 1_000_000n),
  });
}
