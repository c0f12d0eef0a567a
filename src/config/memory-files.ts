import { lstatSync, mkdtempSync, statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { attempt, listFolder } from '../system/files.ts';

/** Unlike /run/user, this is there for a system unit and for a shell alike, whether or not the user is logged in. */
const ROOT = '/dev/shm';
const TMPFS = 0x01021994;
const prefixFor = (uid = process.getuid?.()): string => `mcp-watchdog-${uid}-`;

/** Anyone may create names in /dev/shm, so ours has a random ending and is recognised by its owner and mode. */
function findFolder(uid = process.getuid?.()): string | undefined {
  const isOurs = (path: string): boolean => {
    const stats = lstatSync(path);
    return stats.isDirectory() && stats.uid === uid && (stats.mode & 0o077) === 0;
  };
  return listFolder(ROOT)
    .filter((name) => name.startsWith(prefixFor(uid)))
    .sort()
    .map((name) => `${ROOT}/${name}`)
    .find((path) => attempt(() => isOurs(path)));
}

/** The inode is the same under every path to the folder, and differs for a copy. */
function fileName(channelDir: string, extension: string): string {
  const { dev, ino } = statSync(channelDir, { bigint: true });
  return `${dev}-${ino}.${extension}`;
}

/** Where a channel folder's secrets are kept until the next reboot. Undefined while nothing has been kept. */
export function findMemoryFile(channelDir: string, extension: string): string | undefined {
  const folder = findFolder();
  return folder && `${folder}/${fileName(channelDir, extension)}`;
}

/** The same path, for writing. Throws where it would be on a disk. */
export function prepareMemoryFile(channelDir: string, extension: string): string {
  if (statfsSync(ROOT).type !== TMPFS) throw new UserError(`${ROOT} is not a tmpfs, so no secret is kept there`);
  return join(findFolder() ?? mkdtempSync(join(ROOT, prefixFor())), fileName(channelDir, extension));
}

/** Every file that this user has in memory for a channel folder. */
export function memoryFilesOf(channelDir: string, uid: number): string[] {
  const [folder, stem] = [findFolder(uid), attempt(() => fileName(channelDir, ''))];
  if (!folder || !stem) return [];
  return listFolder(folder).flatMap((name) => (name.startsWith(stem) ? join(folder, name) : []));
}
