import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { readMemoryRecord } from '../../config/channel.ts';
import { prepareMemoryFile } from '../../config/memory-files.ts';
import type { Session } from '../../config/sessions.ts';
import { attempt, parseJson, readText, writeIfChanged } from '../../system/files.ts';
import { Launch, StoredLaunch } from '../model/launch.ts';

const Launches = z.lazy(() => z.object({ version: z.literal(1), sessions: z.record(z.string(), StoredLaunch) }));
/** Flags such as a system prompt can be long. */
const LARGEST_FILE = 16 * 2 ** 20;

const fileIn = (stateDir: string): string => join(stateDir, 'mcp-watchdog-launches.json');

/** What is on disk, by session. */
export function readLaunches(stateDir: string): Record<string, StoredLaunch> {
  return parseJson(readText(fileIn(stateDir), LARGEST_FILE), Launches)?.sessions ?? {};
}

/** The session's last launch. The copy in memory comes first: it has the secrets, and a full disk cannot make it stale. */
export function readLaunch({ name, dir, settings }: Session): Launch | undefined {
  const onDisk = (): Launch | undefined => new Map(Object.entries(readLaunches(settings.state_dir))).get(name);
  return readMemoryRecord(dir, Launch) ?? attempt(onDisk);
}

function keepInMemory(launch: Launch): void {
  if (!launch.dir || !existsSync(launch.dir)) return;
  const file = prepareMemoryFile(launch.dir, 'json');
  try {
    writeIfChanged(file, JSON.stringify(launch));
  } catch (error) {
    // An older copy would be read in preference to the newer one on disk.
    rmSync(file, { force: true });
    throw error;
  }
}

export function rememberLaunches(stateDir: string, seen: Record<string, Launch>): void {
  const launches = Object.entries(seen);
  if (launches.length === 0) return;
  try {
    for (const [, launch] of launches) keepInMemory(launch);
  } finally {
    const stored = Object.fromEntries(launches.map(([name, launch]) => [name, StoredLaunch.parse(launch)]));
    const sessions = { ...readLaunches(stateDir), ...stored };
    writeIfChanged(fileIn(stateDir), `${JSON.stringify({ version: 1, sessions })}\n`);
  }
}
