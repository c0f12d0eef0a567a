import { writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { errorCode, redact, UserError } from '../system/errors.ts';
import { log } from '../system/log.ts';

const COLOURS = { red: 31, green: 32, yellow: 33, dim: 2 } as const;
export type Colour = keyof typeof COLOURS;

let terminal: boolean | undefined;

export function isTerminal(): boolean {
  terminal ??= isatty(1);
  return terminal;
}

export function paint(colour: Colour, text: string): string {
  return isTerminal() && !process.env.NO_COLOR ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

/** Writes the whole line before it returns, so that an exit cannot cut it short. A closed pipe (`| head`) is ignored. */
export function print(text: string): void {
  let rest = Buffer.from(`${text}\n`);
  while (rest.length > 0) {
    try {
      rest = rest.subarray(writeSync(1, rest));
    } catch (error) {
      if (errorCode(error) === 'EPIPE') return;
      if (errorCode(error) !== 'EAGAIN') throw error;
    }
  }
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  mcp-watchdog ${line}`).join('\n')}`;
}

/** Logs a user's mistake or a system error as its message, and a bug of ours with its stack trace. */
export function logError(error: unknown): void {
  const isPlain = error instanceof UserError || (error instanceof Error && 'syscall' in error);
  const text = isPlain ? error.message : String((error as Error | undefined)?.stack ?? error);
  for (const line of redact(text).split('\n')) log('error', line);
}

/** Also the handler of uncaught errors, for which Node would print a whole line of the bundle, with no redaction. */
export function exitWithError(error: unknown): never {
  logError(error);
  process.exit(1);
}
