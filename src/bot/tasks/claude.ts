import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../system/duration.ts';
import { UserError } from '../../system/errors.ts';
import { readProcess } from '../../system/process.ts';
import { notStarted } from '../lexicon.ts';
import { endMarkedProcesses } from '../process-tree.ts';
import type { TaskLaunch } from './launch.ts';
import { LONGEST_LINE, noteEvent, type RunReport } from './run-report.ts';

const STDERR_KEPT = 400;
/** How long a claude may keep running after it has printed its result. */
const LINGERING = 30 * SECOND;

/** Runs claude until it ends or `signal` does. None of its processes outlives the call. */
export async function runClaude(
  { file, args, cwd, env, scratch }: TaskLaunch,
  prompt: string,
  signal: AbortSignal,
): Promise<RunReport> {
  const { execa } = await import('execa');
  const report: RunReport = { stderr: '' };
  if (signal.aborted) return report;
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    input: prompt,
    detached: true,
    buffer: false,
    reject: false,
  });
  if (child.pid === undefined) throw new UserError(notStarted(file, String((await child).code)));
  const claude = readProcess(child.pid);

  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    report.stderr = (report.stderr + text).slice(-STDERR_KEPT);
  });
  let reading: Promise<void> | undefined;
  report.exit = await new Promise<RunReport['exit']>((resolve) => {
    const stopWaiting = (): void => resolve(undefined);
    const read = async (): Promise<void> => {
      let unfinished = '';
      for await (const chunk of child.stdout.setEncoding('utf8')) {
        const lines: string[] = chunk.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? '';
        for (const line of lines) noteEvent(report, line);
        if (report.result) setTimeout(stopWaiting, LINGERING).unref();
        report.isOverLimit = unfinished.length > LONGEST_LINE;
        if (report.isOverLimit) return stopWaiting();
      }
      noteEvent(report, unfinished);
    };
    reading = read().catch(() => {});
    signal.addEventListener('abort', stopWaiting);
    // Waits for the exit and not for the end of the output, which a process that claude left behind may hold open.
    child.once('exit', (code, name) => resolve(code ?? name ?? undefined));
  });
  await endMarkedProcesses(scratch, claude);
  await Promise.race([reading, sleep(SECOND)]);
  return report;
}
