import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { channelDirOf, readToken } from '../../config/channel.ts';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { scriptKind } from '../../config/shipped-script.ts';
import { attempt, attemptJson } from '../../system/files.ts';
import { advice, type Check, problem } from './check.ts';
import { channels as say } from './lexicon.ts';

const SLIPS: [RegExp, string][] = [
  [/\r/, say.slips.crlf],
  [/^\uFEFF/, say.slips.bom],
  [/\bexport\s/, say.slips.export],
  [/["'`]/, say.slips.quotes],
];
const TIDY = String.raw`s/\r$//; /^\s*#/!s/.*TELEGRAM_BOT_TOKEN\W+([0-9]+:[[:alnum:]_-]+).*/TELEGRAM_BOT_TOKEN=\1/`;

/** The plugin takes the first line that is exactly NAME=value, and all of that value. We are more lenient. */
function findMisread({ dir, token, hasClaude }: Session): { file: string; tokenLines: string[] }[] {
  // A token from the poller's environment outranks the file.
  if (!hasClaude || !token || token !== attempt(() => readToken(dir))) return [];
  const file = join(dir, '.env');
  // readText would drop a byte order mark.
  const lines = readFileSync(file, 'utf8').split('\n');
  if (lines.find((line) => /^TELEGRAM_BOT_TOKEN=.*$/.test(line)) === `TELEGRAM_BOT_TOKEN=${token}`) return [];
  return [{ file, tokenLines: lines.filter((line) => /^[^#]*TELEGRAM_BOT_TOKEN/.test(line)) }];
}

export function checkEnvFiles(sessions: Session[]): Check[] {
  const found = sessions.flatMap(findMisread);
  const twice = found.filter(({ tokenLines }) => tokenLines.length > 1);
  const once = found.filter((each) => !twice.includes(each));
  const slips = once.flatMap(({ tokenLines: [line = ''] }) => {
    const known = SLIPS.filter(([pattern]) => pattern.test(line)).map(([, name]) => name);
    return known.length > 0 ? known : [say.otherSlip];
  });
  return [
    twice.length > 0 && problem(say.setTwice(twice.map(({ file }) => file))),
    once.length > 0 &&
      problem(
        say.misread(
          once.map(({ file }) => file),
          [...new Set(slips)],
          TIDY,
        ),
      ),
  ].flatMap((check) => check || []);
}

const ClaudeSettings = z.object({
  enabledPlugins: z.prefault(z.record(z.string(), z.unknown()), {}),
  env: z.prefault(
    z.object({ TELEGRAM_STATE_DIR: z.optional(z.string()), TELEGRAM_BOT_TOKEN: z.optional(z.string()) }),
    {},
  ),
});

/** Every claude starts the plugins that the user's own settings enable, with or without --channels. */
export function checkTheft({ claude_config_dir }: Settings, sessions: Session[]): Check[] {
  const file = join(claude_config_dir, 'settings.json');
  const { enabledPlugins = {}, env = {} } = attemptJson(file, ClaudeSettings) ?? {};
  const plugin = Object.keys(enabledPlugins).find((name) => name.startsWith('telegram@') && enabledPlugins[name]);
  const usualDir = channelDirOf({ ...env, CLAUDE_CONFIG_DIR: claude_config_dir });
  const exposed = sessions.find(({ dir, token }) => dir === usualDir || (token && token === env.TELEGRAM_BOT_TOKEN));
  if (!plugin || !exposed) return [];
  // The shipped script repeats a session's flags. The owner's own script needs the new flag added by hand.
  const scripts = new Set(sessions.filter(({ hasClaude }) => hasClaude).map(({ settings }) => settings.start_script));
  return [
    advice(
      say.theft(
        file,
        plugin,
        exposed.name,
        [...scripts].filter((script) => scriptKind(script) === 'own'),
      ),
    ),
  ];
}
