import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from '../system/errors.ts';
import { type ConfigValues, readConfigFile } from './config-file.ts';
import { readLastGood } from './last-good.ts';
import { DEFAULTS, GENERAL_KEYS, GeneralSettings, variableFor } from './schema.ts';
import { expandHome, parseSettings } from './values.ts';

type Environment = NodeJS.ProcessEnv;

export type Settings = ConfigValues &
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

function withDefaultsAndEnvironment(file: ConfigValues, env: Environment): Settings {
  const home = env.HOME || homedir();
  return {
    ...DEFAULTS,
    home,
    configFile: configFileFor(env),
    state_dir: join(env.XDG_STATE_HOME || join(home, '.local/state'), 'mcp-watchdog'),
    start_script: join(home, 'bin/start-tg.sh'),
    claude_config_dir: join(home, '.claude'),
    ...file,
    ...(env.CLAUDE_CONFIG_DIR && { claude_config_dir: resolve(env.CLAUDE_CONFIG_DIR) }),
    ...parseSettings(GeneralSettings, settingsIn(env), variableFor),
  };
}

/**
 * The environment outranks the file, and the file outranks the defaults. When the file has a mistake, `problem` names
 * it, and the last good copy is used, or else the file's valid lines. Throws when neither is available. Writes nothing.
 */
export function loadSettings(env: Environment = process.env): Settings {
  const configFile = configFileFor(env);
  const { values, problem } = readConfigFile(configFile);
  const lastGood = problem && readLastGood({ home: env.HOME || homedir(), configFile });
  const usable = lastGood || values;
  if (!usable) throw new UserError(problem);
  return { ...withDefaultsAndEnvironment(usable, env), ...(problem && { problem }) };
}

/** For a command that must not go on while the file has a mistake. */
export function loadValidSettings(env: Environment = process.env): Settings {
  const settings = loadSettings(env);
  if (settings.problem) throw new UserError(settings.problem);
  return settings;
}
