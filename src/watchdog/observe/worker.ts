import { join } from 'node:path';
import * as z from 'zod/mini';
import { attempt, attemptJson, listFolder } from '../../system/files.ts';
import { type Process, type ProcessId, readProcess } from '../../system/process.ts';
import { readRegistry } from '../../system/registry.ts';

const Job = z.lazy(() => z.object({ movedFromSessionId: z.string() }));

/**
 * The background claude that has this claude's conversation. The agents view moves a conversation to such a worker
 * for good. The worker then runs the plugin, and the claude in the terminal only shows it and passes keys on.
 */
export function findWorker(claude: ProcessId, configDir: string): Process | undefined {
  const conversation = attempt(() => readRegistry(configDir, claude))?.sessionId;
  const hasConversation = (process: Process): boolean => {
    const { jobId } = readRegistry(configDir, process) ?? {};
    const job = jobId ? attemptJson(join(configDir, 'jobs', jobId, 'state.json'), Job) : undefined;
    return job !== undefined && job.movedFromSessionId === conversation;
  };
  return (attempt(() => listFolder(join(configDir, 'sessions'))) ?? [])
    .flatMap((name) => (/^\d+\.json$/.test(name) && attempt(() => readProcess(Number.parseInt(name, 10)))) || [])
    .find((process) => attempt(() => hasConversation(process)));
}
