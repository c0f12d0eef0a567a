import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, readText, writeAtomically } from '../system/files.ts';
import type { Changes } from './changes.ts';
import type { Manager } from './manager.ts';
import { UNITS } from './units.ts';

const HEADER = '# Written by mcp-watchdog install, format 1. Change it with "systemctl edit". Checksum ';
const BACKUP_SUFFIX = '.before-mcp-watchdog';

const withChecksum = (body: string): string =>
  `${HEADER}${createHash('sha256').update(body).digest('hex').slice(0, 12)}\n${body}`;

interface UnitFile {
  path: string;
  text: string;
  author: 'install' | 'edited' | 'other';
}

function readUnit(manager: Manager, name: string): UnitFile | undefined {
  const path = join(manager.unitDir, name);
  // Our units are readable by everyone, so an unreadable one is somebody else's.
  const text = manager.withFiles(() => attempt(() => readText(path)));
  if (text === undefined) return undefined;
  const isIntact = text === withChecksum(text.slice(text.indexOf('\n') + 1));
  return { path, text, author: isIntact ? 'install' : text.includes(HEADER) ? 'edited' : 'other' };
}

export function isOurUnit(manager: Manager, name: string): boolean {
  return (readUnit(manager, name)?.author ?? 'other') !== 'other';
}

function freeName(wanted: string): string {
  let name = wanted;
  for (let count = 2; existsSync(name); count++) name = `${wanted}.${count}`;
  return name;
}

/** Stops and removes a unit, keeping a copy of whatever somebody else wrote. */
async function removeUnit(
  manager: Manager,
  name: string,
  { path, text, author }: UnitFile,
  changes: Changes,
): Promise<void> {
  const copy = author === 'install' ? undefined : freeName(`${path}${author === 'edited' ? '.edited' : BACKUP_SUFFIX}`);
  await changes.make(`stop and remove ${path}${copy ? `, keeping a copy as ${copy}` : ''}`, async () => {
    if (copy) manager.withFiles(() => writeFileSync(copy, text, { mode: statSync(path).mode & 0o644, flag: 'wx' }));
    await manager.run('stop', name);
    await manager.run('disable', name);
    await manager.run('reset-failed', name);
    manager.withFiles(() => {
      rmSync(path, { force: true });
      // `disable` cannot remove the link when this systemd is not running.
      for (const target of ['timers', 'default'])
        rmSync(join(manager.unitDir, `${target}.target.wants`, name), { force: true });
      // Its drop-ins would override our unit.
      if (author === 'other' && existsSync(`${path}.d`)) renameSync(`${path}.d`, freeName(`${path}.d${BACKUP_SUFFIX}`));
    });
  });
}

export async function writeUnits(manager: Manager, units: Record<string, string>, changes: Changes): Promise<void> {
  for (const [name, body] of Object.entries(units)) {
    const path = join(manager.unitDir, name);
    const old = readUnit(manager, name);
    if (old && old.author !== 'install') await removeUnit(manager, name, old, changes);
    await changes.make(`write ${path}`, () =>
      manager.withFiles(() => {
        mkdirSync(manager.unitDir, { recursive: true });
        writeAtomically(path, withChecksum(body), 0o644);
      }),
    );
    if (changes.isDry) changes.say(body.replace(/^(#.*)?\n/gm, '').replace(/^(?=.)/gm, '    '));
  }
}

/** Removes the units that install wrote and puts back, disabled, those that it replaced. */
export async function removeUnits(manager: Manager, changes: Changes, names = UNITS): Promise<void> {
  const ours = names.flatMap((name) => {
    const file = readUnit(manager, name);
    return file && file.author !== 'other' ? { name, file } : [];
  });
  for (const { name, file } of ours) await removeUnit(manager, name, file, changes);
  for (const path of ours.flatMap(({ file }) => [file.path, `${file.path}.d`])) {
    if (!existsSync(`${path}${BACKUP_SUFFIX}`) || (path.endsWith('.d') && existsSync(path))) continue;
    await changes.make(`put back your own ${path}, not enabled`, () =>
      manager.withFiles(() => renameSync(`${path}${BACKUP_SUFFIX}`, path)),
    );
  }
  if (ours.length > 0 && !changes.isDry) await manager.run('daemon-reload');
}
