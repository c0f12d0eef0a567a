import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { unusualClaudeDir } from '../../config/channel.ts';
import { findSessions } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { UserError } from '../../system/errors.ts';
import { parseJson, readText } from '../../system/files.ts';
import { entryFile } from '../../system/package.ts';
import { claudeEnvironment, isOurVariable } from '../environment.ts';
import { PROCESS_MARK } from '../process-tree.ts';
import type { BotSettings, Task } from '../settings.ts';
import { cause } from './lexicon.ts';
import { SERVER_NAME, toolArguments } from './tools.ts';

export interface TaskLaunch {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  scratch: string;
}

const kept = z.optional(z.unknown());
/** What a task takes from the user's settings: how to reach the model, and what is forbidden. Nothing that allows. */
const KeptSettings = z.object({
  env: z.optional(z.record(z.string(), z.unknown())),
  permissions: z.optional(z.object({ deny: kept })),
  apiKeyHelper: kept,
  awsAuthRefresh: kept,
  awsCredentialExport: kept,
  gcpAuthRefresh: kept,
  skipWebFetchPreflight: kept,
  model: kept,
  modelOverrides: kept,
  language: kept,
});

function withoutSecrets(variables: Record<string, unknown>, tokens: string[]): Record<string, string> {
  const entries = Object.entries(variables).map(([name, value]) => [name, String(value)] as const);
  return Object.fromEntries(
    entries.filter(([name, value]) => !isOurVariable(name) && !tokens.some((token) => value.includes(token))),
  );
}

function settingsForTask(claudeDir: string, tokens: string[]): object {
  const file = join(claudeDir, 'settings.json');
  const user = parseJson(readText(file)?.trim() || '{}', KeptSettings);
  if (!user) throw new UserError(cause.badSettings(file));
  return { ...user, env: withoutSecrets(user.env ?? {}, tokens), disableAllHooks: true, autoMemoryEnabled: false };
}

function workingFolder({ folder }: Task, botFolder: string): string {
  if (folder && !existsSync(folder)) throw new UserError(cause.noFolder(folder));
  if (folder) return folder;
  mkdirSync(join(botFolder, 'work'), { recursive: true, mode: 0o700 });
  return join(botFolder, 'work');
}

/** Writes into `scratch` what claude needs, and says how to start it. */
export function prepareLaunch(
  task: Task,
  scratch: string,
  { bot, folder, claude }: BotSettings,
  general: Settings,
): TaskLaunch {
  const { claude_config_dir: claudeDir, home } = general;
  const tokens = [
    bot.token,
    ...findSessions(general).flatMap(({ token, settings }) => [token, settings.bot_token]),
  ].filter((token) => token !== undefined);
  const write = (name: string, content: object): string => {
    writeFileSync(join(scratch, name), JSON.stringify(content), { mode: 0o600 });
    return join(scratch, name);
  };
  const server = { command: process.execPath, args: [entryFile, 'task-tool', scratch] };
  const args = [
    ['-p', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
    ['--mcp-config', write('mcp.json', { mcpServers: { [SERVER_NAME]: server } }), '--strict-mcp-config'],
    // The user's and the folder's settings would bring plugins, hooks and rules that allow more than the task lists.
    ['--setting-sources', '', '--settings', write('settings.json', settingsForTask(claudeDir, tokens))],
    toolArguments(task.tools),
    task.model ? [`--model=${task.model}`] : [],
  ].flat();
  const env = {
    ...withoutSecrets(claudeEnvironment(general), tokens),
    ...(unusualClaudeDir(claudeDir, home) && { CLAUDE_CONFIG_DIR: claudeDir }),
    // If a Telegram plugin starts all the same, it finds no token and no bot.pid to take over.
    TELEGRAM_STATE_DIR: join(scratch, 'no-channel'),
    // Without this, an "@path" in the owner's text would attach that file, whatever tools the task has.
    CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
    [PROCESS_MARK]: scratch,
  };
  return { file: claude, args, cwd: workingFolder(task, folder), env, scratch };
}
