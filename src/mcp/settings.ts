import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { readEnvFile } from '../config/channel.ts';
import type { Settings } from '../config/settings.ts';
import * as is from '../config/values.ts';
import { parseDuration, SECOND } from '../system/duration.ts';
import { describeError, UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { botId } from '../telegram/client.ts';
import { settings as say } from './lexicon.ts';
import { timeFormatIn } from './lines.ts';

export interface McpSettings {
  token: string;
  folder: string;
  dbPath: string;
  autoApprove: boolean;
  timeZone: string;
  pollSeconds: number;
}

/** Takes the forms that the C library does, since the client passes the host's TZ down: a name, a file or `CST-8`. */
function zoneIn(text: string): string | undefined {
  const zone = text.replace(/^:?(.*\/zoneinfo\/)?/, '');
  if (zone === '/etc/localtime') return new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [, sign, hours] = /^[a-z]{3,}([+-]?)(\d\d?)$/i.exec(zone) ?? [];
  const name = hours ? `Etc/GMT${sign || '+'}${Number(hours)}` : zone;
  return attempt(() => timeFormatIn(name)) && name;
}

const Variables = z.object({
  TELEGRAM_BOT_TOKEN: is.token,
  DB_PATH: z.optional(is.text),
  AUTO_APPROVE: z.optional(is.flag),
  TZ: z.optional(is.setting(say.timeZones, zoneIn)),
  POLL_TIMEOUT: z.optional(
    is.setting(say.pollTimeouts, (text) => {
      const seconds = (parseDuration(text) ?? 0) / SECOND;
      return Number.isInteger(seconds) && seconds >= 1 && seconds <= 50 ? seconds : undefined;
    }),
  ),
});

type Given = Partial<Record<keyof typeof Variables.shape, string>>;

function variablesIn(source: Record<string, string | undefined>): Given {
  const entries = Object.entries(source).map(([name, value]) => [name.trim().toUpperCase(), value?.trim()] as const);
  return Object.fromEntries(entries.filter(([name, value]) => name in Variables.shape && value));
}

function variablesInFile(path: string): Given {
  if (!existsSync(path)) throw new UserError(say.unreadable(path, say.noSuchFile));
  try {
    return variablesIn(readEnvFile(path));
  } catch (error) {
    throw new UserError(say.unreadable(path, describeError(error)));
  }
}

/** Reads no file but `dotenv`: a client starts its servers in whatever project is open, whose .env is not ours. */
export function loadMcpSettings(
  env: NodeJS.ProcessEnv,
  general: Pick<Settings, 'state_dir' | 'timezone'>,
  dotenv?: string,
): McpSettings {
  const path = dotenv === undefined ? undefined : resolve(is.expandHome(dotenv));
  const fromFile = path ? variablesInFile(path) : {};
  const fromEnv = variablesIn(env);
  // The environment outranks the file, except for the token. Servers inherit the client's environment, where that
  // variable may hold the bot of the Telegram plugin or of the open project.
  if (fromFile.TELEGRAM_BOT_TOKEN) delete fromEnv.TELEGRAM_BOT_TOKEN;
  const given = { ...fromFile, ...fromEnv };
  if (!given.TELEGRAM_BOT_TOKEN) throw new UserError(path ? say.noTokenIn(path) : say.noToken());

  const where = (name: string): string => (name in fromEnv ? name : `${name} in ${path}`);
  const values = is.parseSettings(Variables, given, where);
  const token = values.TELEGRAM_BOT_TOKEN;
  const relativeTo = path && !fromEnv.DB_PATH ? dirname(path) : '.';
  const folder = join(general.state_dir, `mcp-${botId(token)}`);
  return {
    token,
    folder,
    dbPath: values.DB_PATH ? resolve(relativeTo, is.expandHome(values.DB_PATH)) : join(folder, 'messages.db'),
    autoApprove: values.AUTO_APPROVE ?? false,
    timeZone: values.TZ ?? general.timezone ?? 'UTC',
    pollSeconds: values.POLL_TIMEOUT ?? 25,
  };
}
