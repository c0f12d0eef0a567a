import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { resolve } from 'node:path';

// npm scripts run in the project's root, and unlike import.meta that survives bundling.
export const CLI_PATH = resolve('dist/mcp-watchdog.cjs');

export interface CliOptions {
  /** The whole environment: nothing is inherited. */
  env: NodeJS.ProcessEnv;
  stdin?: string;
  cwd?: string;
  timeoutMs?: number;
}

export interface CliResult {
  /** Null when a signal ended the process. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  child: ChildProcessWithoutNullStreams;
  /** The output so far. */
  output: { stdout: string; stderr: string };
  done: Promise<CliResult>;
}

/** Starts the built command and leaves its stdin open, for commands that keep running. */
export function startCli(args: string[], { env, cwd, timeoutMs }: Omit<CliOptions, 'stdin'>): RunningCli {
  const child = spawn(process.execPath, [CLI_PATH, ...args], { env, cwd, timeout: timeoutMs, killSignal: 'SIGKILL' });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      output[stream] += text;
    });
  }
  // A command may exit without reading its input.
  child.stdin.on('error', () => {});
  const done = new Promise<CliResult>((settle, reject) => {
    child.on('error', reject).on('close', (code, signal) => settle({ code, signal, ...output }));
  });
  return { child, output, done };
}

/** Runs the built command to its end without blocking, so a Bot API in this process can answer it. */
export function runCli(args: string[], { stdin, ...options }: CliOptions): Promise<CliResult> {
  const { child, done } = startCli(args, { timeoutMs: 60_000, ...options });
  child.stdin.end(stdin);
  return done;
}
