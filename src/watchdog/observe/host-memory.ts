import { readFileSync } from 'node:fs';
import type { HostSnapshot } from '../model/snapshot.ts';

const LOW_PERCENT = 10;
const ENOUGH_PERCENT = 15;

export function readHostMemory(
  wasLow: boolean,
  meminfo = readFileSync('/proc/meminfo', 'utf8'),
): HostSnapshot['memory'] {
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(meminfo)?.[1]);
  const availablePercent = (100 * field('MemAvailable')) / field('MemTotal');
  if (Number.isNaN(availablePercent)) return undefined;
  return { availablePercent, isLow: wasLow ? availablePercent <= ENOUGH_PERCENT : availablePercent < LOW_PERCENT };
}
