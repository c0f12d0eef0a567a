import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import * as z from 'zod/mini';
import { parseJson, readText } from '../system/files.ts';

const Id = z.pipe(
  z.union([z.string(), z.number()]),
  z.transform((id) => String(id).trim()),
);
const AccessFile = z.object({
  allowFrom: z.prefault(z.array(Id), []),
  groups: z.prefault(z.record(z.string(), z.unknown()), {}),
});
export type Access = z.infer<typeof AccessFile>;

/** Empty when the file is missing. */
export function readEnvFile(path: string): Record<string, string | undefined> {
  return parseEnv(readText(path) ?? '') as Record<string, string | undefined>;
}

export function readToken(channelDir: string): string | undefined {
  return readEnvFile(join(channelDir, '.env')).TELEGRAM_BOT_TOKEN?.trim() || undefined;
}

/** Undefined when the file is missing or not what the plugin writes. */
export function readAccess(channelDir: string): Access | undefined {
  return parseJson(readText(join(channelDir, 'access.json')), AccessFile);
}

export function claudeDirOf(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude');
}

/** The folder that the plugin uses when started with this environment. */
export function channelDirOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.TELEGRAM_STATE_DIR || join(claudeDirOf(env), 'channels/telegram'));
}

const CALLER_MARKS =
  /^(TMUX(_PANE)?|JOURNAL_STREAM|CLAUDECODE|CLAUDE_PID|CLAUDE_CODE_(SESSION_ID|ENTRYPOINT|MESSAGING_\w+)|TELEGRAM_(STATE_DIR|BOT_TOKEN))$/;

/** Whether a variable marks the service, pane or claude that we were run from, which a new claude must not inherit. */
export const marksCaller = (name: string): boolean => CALLER_MARKS.test(name);

/** What to give a claude as CLAUDE_CONFIG_DIR. Naming the usual folder would move .claude.json into it. */
export function unusualClaudeDir(claudeDir: string, home: string): string | undefined {
  return claudeDir === join(home, '.claude') ? undefined : claudeDir;
}
