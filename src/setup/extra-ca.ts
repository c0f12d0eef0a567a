import { resolve } from 'node:path';
import type { Scope } from './manager.ts';
import { type Presence, variableOf } from './presence.ts';
import { EXTRA_CA } from './units.ts';

/** Node reads this variable before any setting, so the units hold it, and an install without it keeps theirs. */
export function extraCaFor({ user, system }: Record<Scope, Presence>): string | undefined {
  const given = process.env[EXTRA_CA];
  if (given) return resolve(given);
  return [user, system]
    .map(({ exists, service }) => (exists ? variableOf(service, EXTRA_CA) : undefined))
    .find(Boolean);
}
