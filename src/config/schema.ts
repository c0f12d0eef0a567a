import * as z from 'zod/mini';
import { MINUTE, SECOND } from '../system/duration.ts';
import { FAULT_NAMES } from './faults.ts';
import * as is from './values.ts';

const ACTIONS = ['notify', 'restart', 'heal'] as const;
export type Action = (typeof ACTIONS)[number];

/** Settings for all sessions, which a session's own table can override. Durations become milliseconds. */
const tuning = {
  action: is.oneOf(ACTIONS),
  start_script: is.absolutePath,
  start_timeout: is.positiveDuration,
  bot_token: is.token,
  chat_id: is.chatId,
  topic_id: is.wholeNumber,
  remind_every: is.duration,
  disable: is.listOf(is.oneOf(FAULT_NAMES)),
  enable: is.listOf(is.oneOf(FAULT_NAMES)),
  mcp_stale_threshold: is.positiveDuration,
  poll_silence: is.positiveDuration,
  startup_grace: is.duration,
  input_wait: is.duration,
  queue_dir: is.text,
  queue_max_age: is.positiveDuration,
};

export const DEFAULTS = {
  action: 'notify' as Action,
  start_timeout: 30 * SECOND,
  mcp_stale_threshold: 30 * MINUTE,
  poll_silence: 90 * SECOND,
  startup_grace: 2 * MINUTE,
  queue_max_age: 5 * MINUTE,
  telegram_api: 'https://api.telegram.org',
};

const general = {
  ...tuning,
  state_dir: is.absolutePath,
  claude_config_dir: is.absolutePath,
  path: is.text,
  timezone: is.timeZone,
  telegram_api: is.baseUrl,
  proxy: is.proxy,
  no_proxy: is.text,
  ping_url: is.secretUrl,
  metrics_file: is.absolutePath,
  ntfy_url: is.secretBaseUrl,
  ntfy_token: is.secretText,
  webhook_url: is.secretUrl,
};

const session = {
  ...tuning,
  dir: is.absolutePath,
  ignore: is.flag,
  claude: is.flag,
  server: is.matching('an MCP server’s full name, such as plugin:telegram:telegram', /^[\w:@.-]+$/),
};

// Every tick builds these, so the general keys are made optional once, and the session's only when there is a table.
export const GeneralSettings = z.partial(z.strictObject(general));
const SessionSettings = z.lazy(() => z.partial(z.strictObject(session)));
export const ConfigFile = z.strictObject({
  ...GeneralSettings.shape,
  version: z.optional(is.matching('1, the only format that this release reads', /^1$/)),
  sessions: z.optional(z.record(z.string(), SessionSettings)),
  // The bot checks its own table, so that a mistake in a task cannot stop the tick.
  bot: z.optional(z.unknown()),
});

export const GENERAL_KEYS = Object.keys(general) as (keyof typeof general)[];
/** The settings that may hold a credential. */
export const SECRET_KEYS: string[] = GENERAL_KEYS.filter((key) => is.isSecret(general[key]));
export const ALL_KEYS: string[] = [...GENERAL_KEYS, ...Object.keys(session), 'sessions', 'version'];

export function variableFor(key: string): string {
  return key === 'mcp_stale_threshold' ? 'MCP_STALE_THRESHOLD' : `WATCHDOG_${key.toUpperCase()}`;
}
