import { existsSync } from 'node:fs';
import { attempt, readText } from './files.ts';
import { type RunResult, run } from './run.ts';

export interface Service {
  name: string;
  /** It belongs to the user's manager, not the system's. */
  isUser: boolean;
}

export function serviceOf(pid: number | 'self'): Service | undefined {
  const cgroups = attempt(() => readText(`/proc/${pid}/cgroup`)) ?? '';
  const [, above = '', name] = /^(.*)\/([^/\n]+\.service)$/m.exec(cgroups.replace(/\/user@\d+\.service$/gm, '')) ?? [];
  return name ? { name, isUser: /\/user@\d+\.service/.test(above) } : undefined;
}

/** The service that this process runs in, if any. systemd kills whatever a service leaves behind. */
export const ownService = (): string | undefined => serviceOf('self')?.name;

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

export function systemctl({ name, isUser }: Service, ...args: string[]): Promise<RunResult> {
  const options = { timeout: 3000, env: { XDG_RUNTIME_DIR: runtimeDir() } };
  return run('systemctl', [isUser ? '--user' : '--system', ...args, '--', name], options);
}

/** By property name. Empty when systemd does not answer. */
export async function showService(service: Service, properties: string[]): Promise<Record<string, string | undefined>> {
  const { stdout } = await systemctl(service, 'show', `--property=${properties.join()}`);
  return Object.fromEntries(stdout.split('\n').map((line) => line.split('=')));
}
