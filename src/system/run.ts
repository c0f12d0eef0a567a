import type { Options } from 'execa';

export interface RunResult {
  ok: boolean;
  /** Absent when the program was killed or could not be started. */
  exitCode?: number;
  timedOut: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a program with an argument list and a deadline (10 s unless given). Never throws. */
export async function run(file: string, args: string[], options: Options = {}): Promise<RunResult> {
  const { execa } = await import('execa');
  const { timeout = 10_000 } = options;
  const child = execa(file, args, { forceKillAfterDelay: 500, reject: false, ...options, timeout });
  // Its pipes can outlive it: a tmux client hands them to the server, which may be the one that hangs.
  const giveUp = setTimeout(() => {
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  }, timeout + 600);
  const result = await child.finally(() => clearTimeout(giveUp));
  return {
    ok: !result.failed,
    exitCode: result.exitCode,
    timedOut: result.timedOut,
    stdout: String(result.stdout ?? ''),
    stderr: String(result.stderr || result.originalMessage || ''),
  };
}
