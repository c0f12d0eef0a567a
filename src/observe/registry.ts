import { join } from 'node:path';
import * as z from 'zod/mini';
import { attempt, parseJson, readText } from '../system/files.ts';
import type { ProcessId } from './process.ts';

const lenientText = z.catch(z.optional(z.string()), undefined);
const lenientNumber = z.catch(z.optional(z.number()), undefined);
const Entry = z.object({
  procStart: z.optional(z.unknown()),
  sessionId: lenientText,
  cwd: lenientText,
  /** idle, busy, shell or waiting. */
  status: lenientText,
  waitingFor: lenientText,
  statusUpdatedAt: lenientNumber,
  startedAt: lenientNumber,
});
export type RegistryEntry = z.infer<typeof Entry>;

/** What a claude says of itself in `sessions/<pid>.json`. kill -9 leaves the file behind, so its start time must match. */
export function readRegistry(claudeDir: string, { pid, start }: ProcessId): RegistryEntry | undefined {
  const entry = parseJson(
    attempt(() => readText(join(claudeDir, 'sessions', `${pid}.json`))),
    Entry,
  );
  return entry && Number(entry.procStart ?? start) === start ? entry : undefined;
}
