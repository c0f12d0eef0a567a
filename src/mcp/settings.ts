import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { readEnvFile } from '../config/channel.ts';
import * as is from '../config/values.ts';
import { parseDuration, SECOND } from '../system/duration.ts';
import { describeError, UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { log } from '../system/log.ts';
import { botId } from '../telegram/client.ts';
import { settings as say } from './lexicon.ts';
import { clockIn } from './lines.ts';

export interface BridgeSettings {
  token: string;
  folder: string;
  dbPath: string;
  autoApprove: boolean;
  timeZone: string;
  pollSeconds: number;
}

const Variables = z.object({
  TELEGRAM_BOT_TOKEN: is.token,
  DB_PATH: z.optional(is.text),
  AUTO_APPROVE: z.optional(is.flag),
  TZ: z.optional(
    is.setting(say.timeZones, (text) => {
      const zone = text.replace(/^:?(.*\/zoneinfo\/)?/, '');
      if (zone === '/etc/localtime') return new Intl.DateTimeFormat().resolvedOptions().timeZone;
      return attempt(() => clockIn(zone)) && zone;
    }),
  ),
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

function variablesInFile(path: string, isNamed: boolean): Given {
  if (isNamed && !existsSync(path)) throw new UserError(say.unreadable(path, say.noSuchFile));
  try {
    return variablesIn(readEnvFile(path));
  } catch (error) {
    if (isNamed) throw new UserError(say.unreadable(path, describeError(error)));
    log('warning', say.unreadable(path, describeError(error)));
    return {};
  }
}

/** The environment, then the file `dotenv`, by default the working folder's `.env`. */
export function loadBridgeSettings(env: NodeJS.ProcessEnv, stateDir: string, dotenv?: string): BridgeSettings {
  const path = resolve(is.expandHome(dotenv ?? '.env'));
  const fromEnv = variablesIn(env);
  const fromFile = variablesInFile(path, dotenv !== undefined);
  const token = fromEnv.TELEGRAM_BOT_TOKEN ?? fromFile.TELEGRAM_BOT_TOKEN;
  if (!token) throw new UserError(say.noToken(path));

  // Clients start servers in whatever project is open, whose .env must not lift the confirmation or move the messages.
  if (dotenv === undefined && fromFile.TELEGRAM_BOT_TOKEN !== token) {
    for (const name of ['AUTO_APPROVE', 'DB_PATH'] as const) {
      if (fromFile[name] && !fromEnv[name]) log('warning', say.ignored(name, path));
      delete fromFile[name];
    }
  }
  const where = (name: string): string => (name in fromEnv ? name : `${name} in ${path}`);
  const values = is.parseSettings(Variables, { ...fromFile, ...fromEnv }, where);
  const folder = join(stateDir, `mcp-${botId(token)}`);
  return {
    token,
    folder,
    dbPath: values.DB_PATH
      ? resolve(fromEnv.DB_PATH ? '.' : dirname(path), is.expandHome(values.DB_PATH))
      : join(folder, 'messages.db'),
    autoApprove: values.AUTO_APPROVE ?? false,
    timeZone: values.TZ ?? 'UTC',
    pollSeconds: values.POLL_TIMEOUT ?? 25,
  };
}
