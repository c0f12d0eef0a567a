import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { parse } from 'smol-toml';
import { readBotSettings } from '../bot/settings.ts';
import { BOT_SESSION, botFolder } from '../config/bot-session.ts';
import { readConfigFile } from '../config/config-file.ts';
import { GeneralSettings } from '../config/schema.ts';
import { findSessions, type Session } from '../config/sessions.ts';
import { configFileFor, loadValidSettings, type Settings, settingsIn } from '../config/settings.ts';
import { parseSettings } from '../config/values.ts';
import { UserError } from '../system/errors.ts';
import { attempt, readText, unlessMissing, writeAtomically } from '../system/files.ts';
import type { Account } from './account.ts';
import { lastingPath } from './search-path.ts';
import { setKey, type Value } from './toml-edit.ts';

type Entry = [path: string[], value: Value];

export const BOT_TABLE = ['sessions', BOT_SESSION];

/** The configuration as it will be once it is saved. */
export interface Planned {
  settings: Settings;
  sessions: Session[];
  toml: string;
  /** The keys that it sets anew. */
  changed: string[];
}

/** A timer has none of the shell's variables. */
function proxyIn(env: NodeJS.ProcessEnv): Pick<Settings, 'proxy' | 'no_proxy'> {
  const proxy = env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY;
  if (!proxy) return {};
  const given = { proxy, no_proxy: env.no_proxy || env.NO_PROXY || undefined };
  return parseSettings(GeneralSettings, given, (key) => (key === 'proxy' ? 'HTTPS_PROXY' : 'NO_PROXY'));
}

/** Pinned, so that a later change to access.json cannot send alerts to somebody else. */
function pinOwners(settings: Settings, sessions: Session[]): void {
  if (settings.chat_id) return;
  const owners = [...new Set(sessions.flatMap(({ owner }) => owner ?? []))];
  const isPinnedApart = sessions.some(({ owner, settings: own }) => owner && own.chat_id === owner);
  if (owners.length === 1 && !isPinnedApart) settings.chat_id = owners[0];
  for (const { name, owner, hasClaude } of settings.chat_id ? [] : sessions) {
    if (owner && hasClaude)
      settings.sessions = { ...settings.sessions, [name]: { chat_id: owner, ...settings.sessions?.[name] } };
  }
}

/** The bot becomes a session, so that it is watched too. */
function addBot(settings: Settings): void {
  readBotSettings(settings);
  const table = settings.sessions?.[BOT_SESSION];
  if (table?.dir && table.claude !== false) {
    throw new UserError(`The bot needs [sessions.bot] in ${settings.configFile}. Give that session another name.`);
  }
  settings.sessions = { ...settings.sessions, bot: { ...table, dir: botFolder(settings), claude: false } };
}

function entriesOf(settings: Settings, typed: Record<string, string>): Entry[] {
  const { path, claude_config_dir, state_dir, proxy, no_proxy, chat_id, sessions = {} } = settings;
  const general = { version: 1, ...typed, chat_id, state_dir, claude_config_dir, path, proxy, no_proxy };
  const entries: [string[], unknown][] = [
    ...Object.entries(general).map(([key, value]): [string[], unknown] => [[key], value]),
    ...Object.entries(sessions).flatMap(([name, table]) =>
      (['chat_id', 'dir', 'claude'] as const).map((key): [string[], unknown] => [['sessions', name, key], table[key]]),
    ),
  ];
  return entries.filter((entry): entry is Entry => entry[1] !== undefined);
}

/** Lays what install was run with over the file. Writes nothing. */
export function planSettings(account: Account, action: string | undefined, hasBot: boolean): Planned {
  const flags = parseSettings(GeneralSettings, action === undefined ? {} : { action }, (key) => `--${key}`);
  const typed: Record<string, string> = { ...settingsIn(process.env), ...(flags.action && { action: flags.action }) };
  const settings = { ...loadValidSettings(), ...flags };
  if (!settings.proxy)
    Object.assign(settings, proxyIn(process.env), settings.no_proxy && { no_proxy: settings.no_proxy });
  settings.path = typed.path ?? lastingPath(account.path, settings.path);
  pinOwners(settings, findSessions(settings));
  if (hasBot) addBot(settings);

  const { configFile } = settings;
  const stored = readConfigFile(configFile).values;
  const valueIn = (table: unknown, path: string[]): unknown =>
    path.reduce((at, key) => (at as Record<string, unknown> | undefined)?.[key], table);
  // What already means the same keeps the user's spelling, such as ~/ or 30m.
  const entries = entriesOf(settings, typed).filter(
    ([path, value]) => String(valueIn(stored, path)) !== String(valueIn(settings, path) ?? value),
  );
  const topic = process.env.DEFAULT_TOPIC?.trim();
  if (hasBot && topic) entries.push([['bot', 'default_topic'], topic]);
  let toml =
    readText(configFile) ?? '# Every setting is explained in ~/.local/share/mcp-watchdog/config/config.example.toml\n';
  for (const [path, value] of entries) {
    toml = setKey(toml, path, value);
    if (attempt(() => parse(toml))) continue;
    throw new UserError(
      `Cannot add ${path.join('.')} to ${configFile}. Write [${path.slice(0, -1).join('.')}] as a table of its own, not within { }.`,
    );
  }
  return { settings, sessions: findSessions(settings), toml, changed: entries.map(([path]) => path.join('.')) };
}

/** Writes through a symbolic link, as dotfile managers make. */
export function writeConfig(file: string, toml: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeAtomically(unlessMissing(() => realpathSync(file)) ?? file, toml);
}

/** A shell without the variable that named this file looks elsewhere. Answers with the places that hold another file. */
export function linkFromUsualPlaces(file: string): string[] {
  const { HOME, XDG_CONFIG_HOME } = process.env;
  const places = [...new Set([configFileFor({ HOME }), configFileFor({ HOME, XDG_CONFIG_HOME })])];
  for (const place of places) {
    if (existsSync(place)) continue;
    mkdirSync(dirname(place), { recursive: true, mode: 0o700 });
    rmSync(place, { force: true });
    symlinkSync(file, place);
  }
  return places.filter((place) => realpathSync(place) !== realpathSync(file));
}
