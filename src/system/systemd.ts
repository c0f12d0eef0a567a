import { existsSync } from 'node:fs';
import { attempt, readText } from './files.ts';
import { type RunResult, run } from './run.ts';

/** The service that this process runs in, if any. systemd kills whatever a service leaves behind. */
export function ownService(): string | undefined {
  return /\/([^/\n]+\.service)$/m.exec(
    (attempt(() => readText('/proc/self/cgroup')) ?? '').replace(/\/user@\d+\.service$/gm, ''),
  )?.[1];
}

export const isWatchdogService = (): boolean => ownService() === 'mcp-watchdog.service';

function runtimeDir(): string {
  return process.env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
}

export function hasUserManager(): boolean {
  return existsSync(`${runtimeDir()}/systemd/private`);
}

/** Runs a command in a transient unit of the user's manager, clear of the tick's cgroup and sandbox. */
export function runTransient(unit: string, options: string[], command: string[], timeout: number): Promise<RunResult> {
  // systemd would expand a $ in an argument.
  const literal = command.map((arg) => arg.replaceAll('$', '$$$$'));
  const args = ['--user', '--quiet', '--collect', `--unit=${unit}`, ...options, '--', ...literal];
  return run('systemd-run', args, { timeout, env: { XDG_RUNTIME_DIR: runtimeDir() } });
}

/** Asking systemctl would cost a healthy tick a process for each session. */
export function isTransientLoaded(unit: string): boolean {
  return existsSync(`${runtimeDir()}/systemd/transient/${unit}.service`);
}
