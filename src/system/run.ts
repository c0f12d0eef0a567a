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
  const result = await execa(file, args, { timeout: 10_000, forceKillAfterDelay: 1000, reject: false, ...options });
  return {
    ok: !result.failed,
    exitCode: result.exitCode,
    timedOut: result.timedOut,
    stdout: String(result.stdout ?? ''),
    stderr: String(result.stderr || result.originalMessage || ''),
  };
}
