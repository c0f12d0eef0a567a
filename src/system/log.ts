import { fstatSync, writeSync } from 'node:fs';
import { redact } from './errors.ts';
import { attempt } from './files.ts';

const PRIORITY = { error: 3, warning: 4, notice: 5 } as const;
export type Level = keyof typeof PRIORITY;

/** JOURNAL_STREAM is compared with stderr, because programs whose output goes elsewhere inherit it too. */
export function stderrIsJournal(): boolean {
  const stream = attempt(() => fstatSync(2));
  return stream !== undefined && process.env.JOURNAL_STREAM === `${stream.dev}:${stream.ino}`;
}

/** One line on stderr, with its priority when that is the journal. */
export function log(level: Level, message: string): void {
  const prefix = stderrIsJournal() ? `<${PRIORITY[level]}>` : '';
  attempt(() => writeSync(2, `${prefix}${redact(message).replace(/\p{Cc}+/gu, ' ')}\n`));
}
