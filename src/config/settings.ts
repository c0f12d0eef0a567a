import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import type * as z from 'zod/mini';
import { describeError, UserError } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import { ALL_KEYS, ConfigFile, DEFAULTS, GENERAL_KEYS, GeneralSettings, variableFor } from './schema.ts';
import { expandHome, parseSettings } from './values.ts';

type Environment = NodeJS.ProcessEnv;

export type Settings = z.infer<typeof ConfigFile> &
  typeof DEFAULTS & {
    home: string;
    configFile: string;
    /** What is wrong with the config file, whose last good version is in use meanwhile. */
    problem?: string;
    state_dir: string;
    claude_config_dir: string;
    start_script: string;
  };

export function configFileFor(env: Environment): string {
  const folder = env.XDG_CONFIG_HOME || join(env.HOME || homedir(), '.config');
  return resolve(expandHome(env.WATCHDOG_CONFIG || join(folder, 'mcp-watchdog/config.toml')));
}

/** The settings that the environment holds, as typed, under their keys in the file. */
export function settingsIn(env: Environment): Record<string, string> {
  const unquote = (value = ''): string => value.trim().replace(/^(["'])(.*)\1$/, '$2');
  const entries = GENERAL_KEYS.map((key) => [key, unquote(env[variableFor(key)])]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Keys ignore letter case; session names keep theirs. */
function lowerKeys(table: unknown, holdsNames = false): unknown {
  if (typeof table !== 'object' || table === null || Array.isArray(table) || table instanceof Date) return table;
  const lowered = new Map<string, unknown>();
  for (const [typed, value] of Object.entries(table)) {
    const key = holdsNames ? typed : typed.toLowerCase();
    if (lowered.has(key)) throw new Error(`"${key}" is there twice, in different letter case; keep one spelling`);
    lowered.set(key, lowerKeys(value, !holdsNames && key === 'sessions'));
  }
  return Object.fromEntries(lowered);
}

/** The file as TOML, unchecked; undefined when there is none. */
export function readConfigFile(path: string): Record<string, unknown> | undefined {
  try {
    const text = readText(path);
    return text === undefined ? undefined : (lowerKeys(parse(text)) as Record<string, unknown>);
  } catch (error) {
    if (!(error instanceof TomlError)) throw new UserError(`Cannot read ${path}: ${describeError(error)}`);
    // The rest of the parser's message quotes the file, which may hold a token.
    const [problem] = error.message.split('\n');
    throw new UserError(`${path}, line ${error.line}: ${problem}. A setting looks like: action = "heal"`);
  }
}

/** Environment, then file, then default. Flags are the caller's to lay on top. */
export function loadSettings(env: Environment = process.env): Settings {
  const home = env.HOME || homedir();
  const configFile = configFileFor(env);
  return {
    ...DEFAULTS,
    home,
    configFile,
    state_dir: join(env.XDG_STATE_HOME || join(home, '.local/state'), 'mcp-watchdog'),
    start_script: join(home, 'bin/start-tg.sh'),
    claude_config_dir: join(home, '.claude'),
    ...parseSettings(ConfigFile, readConfigFile(configFile) ?? {}, (key) => `${key} in ${configFile}`, ALL_KEYS),
    ...(env.CLAUDE_CONFIG_DIR && { claude_config_dir: resolve(env.CLAUDE_CONFIG_DIR) }),
    ...parseSettings(GeneralSettings, settingsIn(env), variableFor),
  };
}
