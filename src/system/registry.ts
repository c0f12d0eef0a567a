import * as z from 'zod/mini';
import { parseJson, readText } from './files.ts';
import { lenient } from './lenient.ts';
import type { ProcessId } from './process.ts';

const Entry = z.object({
  procStart: z.optional(z.unknown()),
  sessionId: lenient(z.string()),
  cwd: lenient(z.string()),
  /** Given by a background worker. */
  jobId: lenient(z.string()),
  /** Given while the terminal shows the agents view. */
  parkedJobId: lenient(z.string()),
  /** Such as `main:@1.%1`: the tmux session, window and pane. */
  tmux: lenient(z.string()),
  /** idle, busy, shell or waiting. */
  status: lenient(z.string()),
  waitingFor: lenient(z.string()),
  statusUpdatedAt: lenient(z.number()),
  startedAt: lenient(z.number()),
});
export type RegistryEntry = Partial<z.infer<typeof Entry>>;

/**
 * What a claude says of itself in `sessions/<pid>.json`. kill -9 leaves the file behind, so its start time must match.
 * A half-written file gives an empty entry. Throws for a file that is too large or not a regular one.
 */
export function readRegistry(claudeDir: string, { pid, start }: ProcessId): RegistryEntry | undefined {
  const text = readText(`${claudeDir}/sessions/${pid}.json`);
  const entry: RegistryEntry | undefined = text === undefined ? undefined : (parseJson(text, Entry) ?? {});
  return entry && Number(entry.procStart ?? start) === start ? entry : undefined;
}
