import { join } from 'node:path';
import * as z from 'zod/mini';
import { attemptJson } from '../../system/files.ts';
import { lenient } from '../../system/lenient.ts';
import type { ProcessId } from '../../system/process.ts';

const Entry = z.object({
  procStart: z.optional(z.unknown()),
  sessionId: lenient(z.string()),
  cwd: lenient(z.string()),
  /** idle, busy, shell or waiting. */
  status: lenient(z.string()),
  waitingFor: lenient(z.string()),
  statusUpdatedAt: lenient(z.number()),
  startedAt: lenient(z.number()),
});
export type RegistryEntry = z.infer<typeof Entry>;

/** What a claude says of itself in `sessions/<pid>.json`. kill -9 leaves the file behind, so its start time must match. */
export function readRegistry(claudeDir: string, { pid, start }: ProcessId): RegistryEntry | undefined {
  const entry = attemptJson(join(claudeDir, 'sessions', `${pid}.json`), Entry);
  return entry && Number(entry.procStart ?? start) === start ? entry : undefined;
}
