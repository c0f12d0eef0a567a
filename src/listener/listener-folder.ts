import { symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { prepareMemoryFile } from '../config/memory-files.ts';
import { attempt, attemptJson, makePrivateFolder, writeIfChanged } from '../system/files.ts';
import { findAlive, isStopped, readProcess } from '../system/process.ts';
import { listener as say } from './lexicon.ts';

// These files only tell other processes how polling is going, so a failure to write one never stops the polling.

const STATUS_FILE = 'listener.json';
const Status = z.object({
  version: z.literal(1),
  pid: z.number(),
  start: z.number(),
  destination: z.string(),
  problem: z.optional(z.string()),
});

/** Without bot.pid the watchdog takes this poller for dead. A short link needs no disk block, so a full disk can hold one. */
function writePidFile(folder: string): void {
  const file = join(folder, 'bot.pid');
  try {
    writeIfChanged(file, String(process.pid));
  } catch {
    const inMemory = prepareMemoryFile(folder, 'pid');
    writeIfChanged(inMemory, String(process.pid));
    attempt(() => unlinkSync(file));
    symlinkSync(inMemory, file);
  }
}

export function publishStatus(folder: string, destination: string, problem?: string): void {
  const { pid } = process;
  attempt(() => {
    makePrivateFolder(folder);
    writePidFile(folder);
    const status = { version: 1, pid, start: readProcess(pid)?.start, destination, problem };
    writeIfChanged(join(folder, STATUS_FILE), JSON.stringify(status));
  });
}

export function markPolled(folder: string): void {
  attempt(() => writeFileSync(join(folder, 'last_sid'), `${Math.floor(Date.now() / 1000)}\n`, { mode: 0o600 }));
}

export function withdrawStatus(folder: string): void {
  for (const file of ['bot.pid', STATUS_FILE]) attempt(() => unlinkSync(join(folder, file)));
}

/** The process that polls in our place, with the reason why its updates do not reach `destination`, if there is one. */
export function readLockHolder(folder: string, destination: string): { problem?: string } | undefined {
  const status = attemptJson(join(folder, STATUS_FILE), Status);
  const holder = attempt(() => findAlive(status));
  if (!status || !holder) return undefined;
  if (status.destination !== destination) return { problem: say.storedElsewhere(holder.pid, status.destination) };
  return { problem: isStopped(holder) ? say.holderStopped(holder.pid) : status.problem };
}
