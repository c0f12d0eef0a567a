import { readFileSync } from 'node:fs';
import type { HostMemory } from '../model/link.ts';

const LOW_PERCENT = 10;
const ENOUGH_PERCENT = 15;

/** It is 4 KiB on most machines, but 16 KiB on a Raspberry Pi 5. The kernel gives a process's size in pages and in kB. */
export function pageBytesFrom(statm: string, status: string): number {
  const ratio = Number(/^VmSize:\s+(\d+)/m.exec(status)?.[1]) / Number.parseInt(statm, 10);
  // The size may have changed between the two reads.
  return 1024 * 2 ** Math.round(Math.log2(ratio));
}

/** Memory stays low until well above the limit, so that a host near the limit does not alert again and again. */
export function readHostMemory(
  wasLow: boolean,
  meminfo = readFileSync('/proc/meminfo', 'utf8'),
): HostMemory | undefined {
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(meminfo)?.[1]);
  const availablePercent = (100 * field('MemAvailable')) / field('MemTotal');
  if (Number.isNaN(availablePercent)) return undefined;
  return {
    availablePercent,
    isLow: wasLow ? availablePercent <= ENOUGH_PERCENT : availablePercent < LOW_PERCENT,
    pageBytes: pageBytesFrom(readFileSync('/proc/self/statm', 'utf8'), readFileSync('/proc/self/status', 'utf8')),
  };
}
