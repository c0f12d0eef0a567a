// A new process spends nine tenths of a tick on loading code, so the tests reuse one that has loaded the built command.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { CLI_PATH, type CliOptions, type CliResult, runCli } from './cli.ts';

const SHORT_COMMANDS = ['tick', 'status', 'restart', 'pause', 'resume', 'history', 'test-alert', 'doctor', 'help'];
/** Node and the HTTP client read these variables only once. */
const READ_ONCE = /^(NODE_|TZ$)|_PROXY$/i;

let idle: ChildProcess | undefined;

function start(): ChildProcess {
  const folder = mkdtempSync(join(tmpdir(), 'warm-cli-'));
  const outputs = ['stdout', 'stderr'].map((name) => openSync(join(folder, name), 'a'));
  const child = fork(resolve('test/support/warm-cli.cjs'), [CLI_PATH], {
    env: {},
    execArgv: [],
    stdio: ['ignore', ...outputs, 'ipc'],
  });
  for (const fd of outputs) closeSync(fd);
  rmSync(folder, { recursive: true });
  // This rejects the wait for an answer.
  child.on(
    'exit',
    (code, signal) =>
      child.listenerCount('message') &&
      child.emit('error', new Error(`The command's process ended with ${signal ?? code}`)),
  );
  child.unref();
  child.channel?.unref();
  return child;
}

/** Like `runCli`, which it leaves the command to when only a new process would give the same result. */
export async function runWarmCli(args: string[], options: CliOptions): Promise<CliResult> {
  const { env, cwd = process.cwd(), stdin } = options;
  const needsOwnProcess = stdin !== undefined || Object.keys(env).some((name) => READ_ONCE.test(name));
  if (needsOwnProcess || !SHORT_COMMANDS.includes(args[0] ?? '')) return runCli(args, options);

  const child = idle?.connected ? idle : start();
  idle = undefined;
  child.send({ args, env, cwd });
  const [{ result, hasWorkLeft }] = await once(child, 'message');
  // A real exit would have ended that work.
  if (hasWorkLeft || idle) child.kill('SIGKILL');
  else idle = child;
  return result;
}
