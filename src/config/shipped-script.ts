import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { attempt, readText } from '../system/files.ts';
import { SHIPPED_SCRIPT } from '../system/package.ts';

/** The SHA-256 of the script in each earlier release. */
const EARLIER_RELEASES = ['a12bf19f428e90409eaa4d9258ca3d5e8757f1d63d723508b9582edc66f83a88'];

/** `current` and `outdated` are unmodified copies of ours. Any other script is the owner's. */
export type ScriptKind = 'current' | 'outdated' | 'own' | 'missing';

export function scriptKind(path: string): ScriptKind {
  if (!existsSync(path)) return 'missing';
  const text = attempt(() => readText(path)) ?? '';
  if (text === readText(SHIPPED_SCRIPT)) return 'current';
  return EARLIER_RELEASES.includes(createHash('sha256').update(text).digest('hex')) ? 'outdated' : 'own';
}
