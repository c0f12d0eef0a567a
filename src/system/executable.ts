import { readSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import { findOnPath } from './command-line.ts';
import { attempt, withFile } from './files.ts';

/** The file that a shell with this PATH would run. */
export function findExecutable(program: string, path = ''): string | undefined {
  const files = isAbsolute(program) ? findOnPath(basename(program), dirname(program)) : findOnPath(program, path);
  return files.find(isAbsolute);
}

/** Whether the file is a binary, or a script whose interpreter is there. It is not run. */
export function looksRunnable(file: string, path: string): boolean {
  const head = Buffer.alloc(256);
  const length = attempt(() => withFile(file, (fd) => readSync(fd, head)));
  // A binary may be executable without being readable.
  if (length === undefined) return true;
  const text = head.toString('latin1', 0, length);
  if (!text.startsWith('#!')) return text.startsWith('\x7fELF');
  const [interpreter = '', ...args] = text.slice(2).split('\n', 1).join().trim().split(/\s+/);
  const program = basename(interpreter) === 'env' ? args.find((arg) => !/^-|=/.test(arg)) : interpreter;
  return findExecutable(program ?? '', path) !== undefined;
}
