import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt } from './files.ts';
import { entryFile, SHIPPED_SCRIPT } from './package.ts';
import { shellQuote } from './quote.ts';

const NAME = 'mcp-watchdog';

export function findOnPath(program: string, path: string): string[] {
  const isProgram = (file: string): boolean => {
    const stats = attempt(() => statSync(file));
    return Boolean(stats?.isFile() && stats.mode & 0o111);
  };
  return path
    .split(':')
    .map((folder) => join(folder, program))
    .filter(isProgram);
}

/** How the user's shell can start this program. In a clone, and under npx, its name is not on the PATH. */
export function programName(path: string = process.env.PATH ?? ''): string {
  const isOnPath = findOnPath(NAME, path).some((file) => !file.includes('/node_modules/.bin/'));
  if (isOnPath || !existsSync(entryFile)) return NAME;
  const link = join(homedir(), '.local/bin', NAME);
  return existsSync(link) ? link : entryFile;
}

/** One of our commands, written so that it works when pasted into the user's shell. */
export const commandLine = (...args: string[]): string => [programName(), ...args].map(shellQuote).join(' ');

/** The same for sudo, whose PATH has neither nvm's Node nor ~/.local/bin, and which drops the caller's variables. */
export const sudoCommandLine = (args: string[], assignments: string[] = []): string =>
  ['sudo', ...assignments, process.execPath, entryFile, ...args].map(shellQuote).join(' ');

/** Copies the shipped start script to `script`. Our own install command would refuse on a host without systemd. */
export const copyScriptCommandLine = (script: string): string =>
  ['install', '-D', SHIPPED_SCRIPT, script].map(shellQuote).join(' ');

/** The install command, with sudo where the watchdog runs as system units. */
export function installCommandLine(...options: string[]): string {
  const hasTimer = (folder: string): boolean => existsSync(join(folder, `${NAME}.timer`));
  const isSystem = hasTimer('/etc/systemd/system') && !hasTimer(join(homedir(), '.config/systemd/user'));
  return isSystem ? sudoCommandLine(['install', ...options]) : commandLine('install', ...options);
}
