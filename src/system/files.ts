import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import type * as z from 'zod/mini';
import { errorCode, UserError } from './errors.ts';

const GONE = new Set(['ENOENT', 'ENOTDIR', 'ESRCH']);

/** Undefined when the file or process is missing. Any other failure, such as EACCES, is thrown. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (GONE.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** For optional work: the result is undefined whatever goes wrong. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Undefined when the file is missing. Opened without blocking, or a FIFO in its place would hang us. */
export function withFile<T>(path: string, use: (fd: number) => T): T | undefined {
  const fd = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** Far above any settings, pid or registry file. */
const SMALL_FILE = 2 ** 20;
const utf8 = new TextDecoder();

/** Throws past `mostBytes`, and for a device, which may have no end. TextDecoder drops a BOM. */
export function readText(path: string, mostBytes: number = SMALL_FILE): string | undefined {
  return withFile(path, (fd) => {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new UserError(`${path} is not a regular file`);
    if (stats.size > mostBytes) throw new UserError(`${path} is larger than the limit of ${mostBytes / 2 ** 20} MiB`);
    return utf8.decode(readFileSync(fd));
  });
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => readdirSync(path)) ?? [];
}

/** Undefined unless the text is JSON of that shape. */
export function parseJson<T>(text: string | undefined, shape: z.ZodMiniType<T>): T | undefined {
  return text === undefined ? undefined : shape.safeParse(attempt(() => JSON.parse(text))).data;
}

/** Undefined too when the file cannot be read. */
export function attemptJson<T>(path: string, shape: z.ZodMiniType<T>): T | undefined {
  return attempt(() => parseJson(readText(path), shape));
}

/** Readers see the old content or the new, even after a crash or a power cut. */
export function writeAtomically(path: string, content: string | Buffer, mode = 0o600): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode, flush: true });
    // The umask has no say: whoever asks for a wider mode needs it.
    chmodSync(temporary, mode);
    renameSync(temporary, path);
  } catch (error) {
    attempt(() => rmSync(temporary, { force: true }));
    throw error;
  }
}

export function writeIfChanged(path: string, content: string): void {
  if (attempt(() => readText(path, Buffer.byteLength(content))) !== content) writeAtomically(path, content);
}

/** Files that root wrote in a user's folder would lock that user's own commands out. `dir` need not exist yet. */
export function refuseRootInUserFolder(dir: string): void {
  if (process.geteuid?.() !== 0) return;
  const stats = unlessMissing(() => statSync(dir));
  if (!stats) refuseRootInUserFolder(dirname(dir));
  else if (stats.uid !== 0) {
    throw new UserError(
      `${dir} belongs to another user, who could not use what root writes there. Run this as that user: sudo -iu '#${stats.uid}'`,
    );
  }
}

/** Creates the folder and its parents with mode 0700. Throws when root would write in a user's folder. */
export function makePrivateFolder(dir: string): void {
  refuseRootInUserFolder(dir);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
}
