import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { parse } from 'smol-toml';
import { readBotSettings } from '../bot/settings.ts';
import { BOT_SESSION, botFolder } from '../config/bot-session.ts';
import { readConfigFile } from '../config/config-file.ts';
import { GeneralSettings, SECRET_KEYS } from '../config/schema.ts';
import { findSessions, type Session } from '../config/sessions.ts';
import { configFileFor, loadValidSettings, type Settings, settingsIn } from '../config/settings.ts';
import { parseSettings } from '../config/values.ts';
import { UserError } from '../system/errors.ts';
import { attempt, readText, unlessMissing, writeAtomically } from '../system/files.ts';
import { normalizeProxy, PROXY_FORMS } from '../system/proxy.ts';
import { joined } from '../system/words.ts';
import type { UnwatchedSession } from '../watchdog/observe/unwatched.ts';
import { notes, refusals } from './lexicon.ts';
import { lastingPath } from './search-path.ts';
import { setKey, type Value } from './toml-edit.ts';
import type { Variables } from './unit-variables.ts';

type Assignment = [path: string[], value: Value];

export const BOT_TABLE = ['sessions', BOT_SESSION];

/** The configuration as it will be once it is saved. */
export interface PlannedConfig {
  settings: Settings;
  sessions: Session[];
  toml: string;
  /** The keys that get a new value. */
  changed: string[];
  /** Lines for install to print. */
  notes: string[];
}

export interface ConfigRequest {
  env: Variables;
  /** The user's PATH. */
  path: string;
  action?: string;
  hasBot: boolean;
  unwatched: UnwatchedSession[];
}

const proxyIn = (env: Variables): string | undefined =>
  env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY;

/** The shell's proxy, which a timer would not have, where the settings name none. */
function proxyToSave(env: Variables, settings: Settings): Pick<Settings, 'proxy' | 'no_proxy'> {
  const given = settings.proxy ? undefined : proxyIn(env);
  const proxy = given && normalizeProxy(given.trim());
  return proxy ? { proxy, no_proxy: settings.no_proxy || env.no_proxy || env.NO_PROXY || undefined } : {};
}

/** Saves who gets the alerts, so that a later change to access.json cannot send alerts to somebody else. */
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

/** Adds a running session, and returns what to print. A script that goes by the name alone cannot know its folder. */
function addSession(settings: Settings, { name, dir }: UnwatchedSession): string {
  const table = { ...settings.sessions?.[name], dir };
  const script = table.start_script ?? settings.start_script;
  const isUnknownToScript =
    !table.start_script && attempt(() => readText(script))?.includes('WATCHDOG_CHANNEL_DIR') === false;
  settings.sessions = { ...settings.sessions, [name]: { ...(isUnknownToScript && { action: 'notify' }), ...table } };
  return joined(' ', [notes.sessionAdded(name, dir), isUnknownToScript && notes.addedWithoutRepairs(script)]);
}

/** The bot becomes a session, so that it is watched too. */
function addBot(settings: Settings): void {
  readBotSettings(settings);
  const table = settings.sessions?.[BOT_SESSION];
  if (table?.dir && table.claude !== false) {
    throw new UserError(refusals.botNameTaken(settings.configFile));
  }
  settings.sessions = { ...settings.sessions, bot: { ...table, dir: botFolder(settings), claude: false } };
}

function entriesOf(settings: Settings, typed: Record<string, string>): Assignment[] {
  const { path, claude_config_dir, state_dir, proxy, no_proxy, chat_id, sessions = {} } = settings;
  const general = { version: 1, ...typed, chat_id, state_dir, claude_config_dir, path, proxy, no_proxy };
  const entries: [string[], unknown][] = [
    ...Object.entries(general).map(([key, value]): [string[], unknown] => [[key], value]),
    ...Object.entries(sessions).flatMap(([name, table]) =>
      (['chat_id', 'dir', 'claude', 'action'] as const).map((key): [string[], unknown] => [
        ['sessions', name, key],
        table[key],
      ]),
    ),
  ];
  return entries.filter((entry): entry is Assignment => entry[1] !== undefined);
}

/** The config file's text with these entries set. */
function withEntries(configFile: string, entries: Assignment[]): string {
  let toml =
    readText(configFile) ?? '# Every setting is explained in ~/.local/share/mcp-watchdog/config/config.example.toml\n';
  for (const [path, value] of entries) {
    toml = setKey(toml, path, value);
    if (!attempt(() => parse(toml))) throw new UserError(refusals.inlineTable(path, configFile));
  }
  return toml;
}

/** Saves the secret settings of the environment, which cannot go on a sudo command line. Returns what to print. */
export function saveSecrets(env: Variables): string[] {
  const settings = loadValidSettings(env);
  const secrets = Object.entries(settingsIn(env)).filter(([key]) => SECRET_KEYS.includes(key));
  const entries = [...secrets, ...Object.entries(proxyToSave(env, settings))].flatMap(([key, value]): Assignment[] =>
    value ? [[[key], value]] : [],
  );
  if (entries.length === 0) return [];
  writeConfig(settings.configFile, withEntries(settings.configFile, entries));
  return [
    notes.secretsSaved(
      entries.flatMap(([path]) => path),
      settings.configFile,
    ),
  ];
}

/** The config file as it will be with what install was given. Writes nothing. */
export function planSettings({ env, path, action, hasBot, unwatched }: ConfigRequest): PlannedConfig {
  const flags = parseSettings(GeneralSettings, action === undefined ? {} : { action }, (key) => `--${key}`);
  const typed: Record<string, string> = { ...settingsIn(env), ...(flags.action && { action: flags.action }) };
  const settings = { ...loadValidSettings(env), ...flags };
  Object.assign(settings, proxyToSave(env, settings));
  settings.path = typed.path ?? lastingPath(path, settings.path);
  const added = unwatched.map((session) => addSession(settings, session));
  pinOwners(settings, findSessions(settings));
  if (hasBot) addBot(settings);

  const { configFile } = settings;
  const stored = readConfigFile(configFile).values;
  const valueIn = (table: unknown, path: string[]): unknown =>
    path.reduce((at, key) => (at as Record<string, unknown> | undefined)?.[key], table);
  // A value that is already right is left as the user spelled it, such as ~/ or 30m.
  const entries = entriesOf(settings, typed).filter(
    ([path, value]) => String(valueIn(stored, path)) !== String(valueIn(settings, path) ?? value),
  );
  const topic = env.DEFAULT_TOPIC?.trim();
  if (hasBot && topic) entries.push([['bot', 'default_topic'], topic]);
  return {
    settings,
    sessions: findSessions(settings),
    toml: withEntries(configFile, entries),
    changed: entries.map(([keys]) => keys.join('.')),
    notes: [...added, ...(proxyIn(env) && !settings.proxy ? [notes.unusableProxy(PROXY_FORMS, configFile)] : [])],
  };
}

/** Writes through a symbolic link, as dotfile managers make. */
export function writeConfig(file: string, toml: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeAtomically(unlessMissing(() => realpathSync(file)) ?? file, toml);
}

/** Links the default paths to the file, for a shell without the variable that names it. Returns those that hold another. */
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
