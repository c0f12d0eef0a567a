import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import * as z from 'zod/mini';
import { attempt, parseJson, readText } from '../system/files.ts';
import { readEnviron } from '../system/process.ts';
import { findMemoryFile } from './memory-files.ts';

const Id = z.pipe(
  z.union([z.string(), z.number()]),
  z.transform((id) => String(id).trim()),
);
const AccessFile = z.object({
  allowFrom: z.prefault(z.array(Id), []),
  groups: z.prefault(z.record(z.string(), z.unknown()), {}),
});
export type Access = z.infer<typeof AccessFile>;

/** Linux allows a process 6 MiB of arguments and environment. */
const LARGEST_ENVIRONMENT = 8 * 2 ** 20;

/** Empty when the file is missing. */
export function readEnvFile(path: string): Record<string, string | undefined> {
  return parse(readText(path) ?? '');
}

/** Throws for a file that is too large or not a regular one. */
export const readPidFile = (channelDir: string): string | undefined => readText(`${channelDir}/bot.pid`)?.trim();

/** The token in the folder's .env. */
export function readToken(channelDir: string): string | undefined {
  return readEnvFile(`${channelDir}/.env`).TELEGRAM_BOT_TOKEN?.trim() || undefined;
}

/** Undefined when the file is missing or not what the plugin writes. */
export function readAccess(channelDir: string): Access | undefined {
  return parseJson(readText(`${channelDir}/access.json`), AccessFile);
}

/** Whether access.json is there, but is not what the plugin writes. */
export function hasInvalidAccess(channelDir: string): boolean {
  const text = attempt(() => readText(`${channelDir}/access.json`));
  return text !== undefined && !parseJson(text, AccessFile);
}

export function claudeDirOf(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude');
}

/** The folder that the plugin uses when started with this environment. */
export function channelDirOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.TELEGRAM_STATE_DIR || join(claudeDirOf(env), 'channels/telegram'));
}

export const realPath = (path: string): string => attempt(() => realpathSync.native(path)) ?? path;

const SavedToken = z.object({ dir: z.string(), token: z.optional(z.string()) });

/** A token that the folder's poller has in its environment, or had when it last ran. The plugin prefers it to .env. */
export function readPollerToken(channelDir: string): string | undefined {
  const env = attempt(() => readEnviron(Number(readPidFile(channelDir))));
  if (env?.TELEGRAM_BOT_TOKEN && realPath(channelDirOf(env)) === realPath(channelDir)) return env.TELEGRAM_BOT_TOKEN;
  return readMemoryRecord(channelDir, SavedToken)?.token;
}

/** What is kept in memory about a folder. A deleted folder's inode is reused, so the record names its folder too. */
export function readMemoryRecord<T extends { dir?: string }>(
  channelDir: string,
  shape: z.ZodMiniType<T>,
): T | undefined {
  const file = attempt(() => findMemoryFile(channelDir, 'json'));
  const record = file ? attempt(() => parseJson(readText(file, LARGEST_ENVIRONMENT), shape)) : undefined;
  return record?.dir === channelDir ? record : undefined;
}

const CALLER_MARKS =
  /^(TMUX(_PANE)?|JOURNAL_STREAM|CLAUDECODE|CLAUDE_PID|CLAUDE_CODE_(SESSION_ID|ENTRYPOINT|MESSAGING_\w+)|TELEGRAM_(STATE_DIR|BOT_TOKEN))$/;

/** Whether a variable marks the service, pane or claude that we were run from, which a new claude must not inherit. */
export const marksCaller = (name: string): boolean => CALLER_MARKS.test(name);

/** What to give a claude as CLAUDE_CONFIG_DIR. Naming the usual folder would move .claude.json into it. */
export function unusualClaudeDir(claudeDir: string, home: string): string | undefined {
  return claudeDir === join(home, '.claude') ? undefined : claudeDir;
}
