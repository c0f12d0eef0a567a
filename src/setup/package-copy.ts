import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { findOnPath } from '../system/command-line.ts';
import { attempt } from '../system/files.ts';
import { entryFile, packageRoot } from '../system/package.ts';
import { type Account, asAccount } from './account.ts';
import type { Changes } from './changes.ts';
import { notes } from './lexicon.ts';

const OURS = ['package.json', 'LICENSE', 'dist', 'systemd', 'config', 'docs'];
const SQLITE = ['package.json', 'LICENSE', 'dist', `prebuilds/linux-${process.arch}`, 'build/Release'];

export const copyDir = ({ home }: Account): string => join(home, '.local/share/mcp-watchdog');
export const copiedEntry = (account: Account): string => join(copyDir(account), relative(packageRoot, entryFile));
const commandLink = ({ home }: Account): string => join(home, '.local/bin/mcp-watchdog');
const hasLink = (account: Account): boolean =>
  attempt(() => readlinkSync(commandLink(account))) === copiedEntry(account);

function filesUnder(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

function findDependency(name: string, from: string): string | undefined {
  const folders = createRequire(join(from, 'package.json')).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  return found && realpathSync(found);
}

/** Everything is read before anything is written, because the source may be readable only by root, or be the copy. */
function readPackage(): [string, Buffer][] {
  const read = (to: string, from: string | undefined, parts: string[]): [string, Buffer][] =>
    from
      ? parts
          .flatMap((part) => filesUnder(join(from, part)))
          .map((file) => [join(to, relative(from, file)), readFileSync(file)])
      : [];
  const sqlite = findDependency('@photostructure/sqlite', packageRoot);
  return [
    ...read('', packageRoot, OURS),
    ...read('node_modules/@photostructure/sqlite', sqlite, SQLITE),
    ...read('node_modules/node-gyp-build', sqlite && findDependency('node-gyp-build', sqlite), ['']),
  ];
}

function replaceCopy(account: Account, files: [string, Buffer][]): void {
  const dir = copyDir(account);
  const [fresh, old] = [`${dir}.new`, `${dir}.old`];
  for (const leftover of [fresh, old]) rmSync(leftover, { recursive: true, force: true });
  for (const [name, content] of files) {
    mkdirSync(dirname(join(fresh, name)), { recursive: true, mode: 0o755 });
    writeFileSync(join(fresh, name), content, { mode: content.subarray(0, 2).toString() === '#!' ? 0o755 : 0o644 });
  }
  if (existsSync(dir)) renameSync(dir, old);
  renameSync(fresh, dir);
  rmSync(old, { recursive: true, force: true });
}

/** The units run a copy, which stays when a checkout moves or an npx cache is cleared. */
export async function copyPackage(account: Account, path: string, changes: Changes): Promise<void> {
  await changes.make(`copy the package to ${copyDir(account)}`, () => {
    const files = readPackage();
    asAccount(account, () => replaceCopy(account, files));
  });
  // Alerts name the command, so it is linked onto the PATH, unless the link would hide one that npm keeps up to date.
  const link = commandLink(account);
  const hasOther = findOnPath('mcp-watchdog', path).some((file) => file !== link);
  if (hasOther) return removeLink(account, changes);
  if (existsSync(link) || hasLink(account)) return;
  await changes.make(`link the command as ${link}`, () =>
    asAccount(account, () => {
      mkdirSync(dirname(link), { recursive: true });
      rmSync(link, { force: true });
      symlinkSync(copiedEntry(account), link);
    }),
  );
}

/** Most profiles add ~/.local/bin only if it was there at login. */
export function pathAdvice(account: Account): string[] {
  if (!hasLink(account) || findOnPath('mcp-watchdog', account.path).length > 0) return [];
  return [notes.notOnPath];
}

async function removeLink(account: Account, changes: Changes): Promise<void> {
  const link = commandLink(account);
  if (hasLink(account)) await changes.make(`remove ${link}`, () => asAccount(account, () => rmSync(link)));
}

export async function removeCopy(account: Account, changes: Changes): Promise<void> {
  const dir = copyDir(account);
  await removeLink(account, changes);
  if (existsSync(dir))
    await changes.make(`remove ${dir}`, () => asAccount(account, () => rmSync(dir, { recursive: true })));
}
