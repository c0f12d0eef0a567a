import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

/** CLAUDE_BIN, or the npm release named by CLAUDE_VERSION, installed once into the user's cache. */
export async function claudeBinary(): Promise<string> {
  const { CLAUDE_BIN, CLAUDE_VERSION = 'latest', XDG_CACHE_HOME = join(homedir(), '.cache') } = process.env;
  if (CLAUDE_BIN) return realpathSync(CLAUDE_BIN);
  const prefix = join(XDG_CACHE_HOME, 'mcp-watchdog-tests', `claude-${CLAUDE_VERSION}`);
  const binary = join(prefix, 'node_modules/@anthropic-ai', `claude-code-linux-${process.arch}`, 'claude');
  if (!existsSync(binary)) {
    await execa('npm', [
      'install',
      '--prefix',
      prefix,
      '--ignore-scripts',
      `@anthropic-ai/claude-code@${CLAUDE_VERSION}`,
    ]);
  }
  return binary;
}

/** Packs this project and installs it under `folder`, as a user would get it. Returns its entry file. */
export async function installPackage(folder: string): Promise<string> {
  mkdirSync(folder, { recursive: true });
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', folder]);
  await execa('npm', ['install', '--prefix', folder, '--offline', '--omit=optional', join(folder, stdout.trim())]);
  return join(folder, 'node_modules/mcp-watchdog/dist/mcp-watchdog.cjs');
}
