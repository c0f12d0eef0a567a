import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { attempt, attemptJson, writeIfChanged } from '../system/files.ts';
import { findAlive, isStopped, readProcess } from '../system/process.ts';
import { listener as say } from './lexicon.ts';

// These files only tell others how polling goes, so a failure to write one never stops it.

const STATUS_FILE = 'listener.json';
const Status = z.object({
  version: z.literal(1),
  pid: z.number(),
  start: z.number(),
  destination: z.string(),
  problem: z.optional(z.string()),
});

export function publishStatus(folder: string, destination: string, problem?: string): void {
  const { pid } = process;
  attempt(() => {
    const status = { version: 1, pid, start: readProcess(pid)?.start, destination, problem };
    writeIfChanged(join(folder, STATUS_FILE), JSON.stringify(status));
  });
  attempt(() => writeIfChanged(join(folder, 'bot.pid'), String(pid)));
}

export function markPolled(folder: string): void {
  attempt(() => writeFileSync(join(folder, 'last_sid'), `${Math.floor(Date.now() / 1000)}\n`, { mode: 0o600 }));
}

export function withdrawStatus(folder: string): void {
  for (const file of ['bot.pid', STATUS_FILE]) attempt(() => rmSync(join(folder, file)));
}

/** What keeps the process that holds the token from filling `destination`, if anything does. */
export function problemOfHolder(folder: string, destination: string): string | undefined {
  const status = attemptJson(join(folder, STATUS_FILE), Status);
  const holder = attempt(() => findAlive(status));
  if (!status || !holder) return say.unknownHolder;
  if (status.destination !== destination) return say.storedElsewhere(holder.pid, status.destination);
  return isStopped(holder) ? say.holderStopped(holder.pid) : status.problem;
}
