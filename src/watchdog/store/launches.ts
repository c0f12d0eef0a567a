import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson, readText, writeIfChanged } from '../../system/files.ts';
import { Launch } from '../model/launch.ts';

const Launches = z.object({ version: z.literal(1), sessions: z.record(z.string(), Launch) });

const fileIn = (stateDir: string): string => join(stateDir, 'mcp-watchdog-launches.json');

export function readLaunches(stateDir: string): Record<string, Launch> {
  return parseJson(readText(fileIn(stateDir)), Launches)?.sessions ?? {};
}

export function rememberLaunches(stateDir: string, seen: Record<string, Launch>): void {
  if (Object.keys(seen).length === 0) return;
  const sessions = { ...readLaunches(stateDir), ...seen };
  writeIfChanged(fileIn(stateDir), `${JSON.stringify({ version: 1, sessions })}\n`);
}
