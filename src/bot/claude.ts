import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { readProcess } from '../system/process.ts';
import type { Launch } from './launch.ts';
import { cause } from './lexicon.ts';
import { noteEvent, type Outcome } from './outcome.ts';
import { endTaskProcesses } from './process-tree.ts';

const STDERR_KEPT = 400;
/** For a claude that has given its result and does not leave. */
const LINGERING = 30 * SECOND;

/** Runs claude until it ends or `signal` does. None of its processes outlives the call. */
export async function runClaude(
  { file, args, cwd, env, scratch }: Launch,
  prompt: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const { execa } = await import('execa');
  const outcome: Outcome = { stderr: '' };
  if (signal.aborted) return outcome;
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    input: prompt,
    detached: true,
    buffer: false,
    reject: false,
  });
  if (child.pid === undefined) throw new UserError(cause.notStarted(file, String((await child).code)));
  const claude = readProcess(child.pid);

  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    outcome.stderr = (outcome.stderr + text).slice(-STDERR_KEPT);
  });
  let reading: Promise<void> | undefined;
  outcome.exit = await new Promise<Outcome['exit']>((resolve) => {
    const stopWaiting = (): void => resolve(undefined);
    const read = async (): Promise<void> => {
      for await (const line of child) {
        noteEvent(outcome, line);
        if (outcome.result) setTimeout(stopWaiting, LINGERING).unref();
      }
    };
    reading = read().catch(() => {});
    signal.addEventListener('abort', stopWaiting);
    // Not the end of its output, which a process that it left behind may hold open.
    child.once('exit', (code, name) => resolve(code ?? name ?? undefined));
  });
  await endTaskProcesses(scratch, claude);
  await Promise.race([reading, sleep(SECOND)]);
  return outcome;
}
