import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { channelDirOf } from '../../config/channel.ts';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { attemptJson, withFile } from '../../system/files.ts';
import { shellQuote } from '../../system/quote.ts';
import { type Finding, orWell } from './finding.ts';

const SLIPS: [RegExp, string][] = [
  [/\r/, 'CRLF line ends'],
  [/^\uFEFF/, 'a byte order mark'],
  [/\bexport\s/, '"export"'],
  [/["'`]/, 'quotes'],
];
const TIDY = String.raw`s/\r$//; /^\s*#/!s/.*TELEGRAM_BOT_TOKEN\W+([0-9]+:[[:alnum:]_-]+).*/TELEGRAM_BOT_TOKEN=\1/`;

/** The plugin takes the first line that is exactly NAME=value, and all of that value. We are more lenient. */
export function checkEnvFile({ dir, token, hasClaude }: Session): Finding[] {
  if (!token || !hasClaude) return [];
  const file = join(dir, '.env');
  const lines = (withFile(file, (fd) => readFileSync(fd, 'utf8')) ?? '').split('\n');
  const taken = lines.find((line) => /^TELEGRAM_BOT_TOKEN=.*$/.test(line));
  if (taken === `TELEGRAM_BOT_TOKEN=${token}`) return [];
  const [line = '', second] = lines.filter((each) => /^[^#]*TELEGRAM_BOT_TOKEN/.test(each));
  if (second)
    return [
      {
        text: `${file} sets the token twice: the plugin takes the first, and the watchdog the last.`,
        fix: `delete one of those lines from ${file}`,
      },
    ];
  const slips = SLIPS.filter(([pattern]) => pattern.test(line)).map(([, name]) => name);
  const text = `The plugin misreads the token in ${file}, because of ${slips.join(' and ') || 'spaces or a comment on its line'}.`;
  return [{ text, fix: `sed -i -E ${shellQuote(TIDY)} ${shellQuote(file)}` }];
}

const ClaudeSettings = z.object({
  enabledPlugins: z.prefault(z.record(z.string(), z.unknown()), {}),
  env: z.prefault(
    z.object({ TELEGRAM_STATE_DIR: z.optional(z.string()), TELEGRAM_BOT_TOKEN: z.optional(z.string()) }),
    {},
  ),
});

/** Every claude starts the plugins that the user's own settings enable, with or without --channels. */
export function checkTheft({ claude_config_dir }: Settings, sessions: Session[]): Finding[] {
  const file = join(claude_config_dir, 'settings.json');
  const { enabledPlugins = {}, env = {} } = attemptJson(file, ClaudeSettings) ?? {};
  const plugin = Object.keys(enabledPlugins).find((name) => name.startsWith('telegram@') && enabledPlugins[name]);
  const usualDir = channelDirOf({ ...env, CLAUDE_CONFIG_DIR: claude_config_dir });
  const exposed = sessions.find(({ dir, token }) => dir === usualDir || (token && token === env.TELEGRAM_BOT_TOKEN));
  return orWell('No setting lets another claude take a poller.', [
    plugin &&
      exposed && {
        text: `${file} enables ${plugin} for every claude, so any other one, even "claude mcp list", steals the poller of ${exposed.name}.`,
        fix: `start each session again with --settings ${shellQuote(JSON.stringify({ enabledPlugins: { [plugin]: true } }))}, which a restart keeps; then set ${plugin} to false in that file`,
      },
  ]);
}
