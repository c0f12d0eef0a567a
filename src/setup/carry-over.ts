import { readConfigFile } from '../config/config-file.ts';
import { GENERAL_KEYS, GeneralSettings, variableFor } from '../config/schema.ts';
import { configFileFor, settingsIn } from '../config/settings.ts';
import { parseSettings } from '../config/values.ts';
import type { Variables } from './unit-variables.ts';
import { EXTRA_CA, SERVICE } from './units.ts';

export interface CarryOver {
  /** The environment to install with. */
  env: Variables;
  /** The unit's variables that are in it, those that another value outranks, and those that mean nothing to us. */
  carried: string[];
  outranked: string[];
  unknown: string[];
}

/** The setting that each variable becomes. */
const KEYS: Variables = {
  ...Object.fromEntries(GENERAL_KEYS.map((key) => [variableFor(key), key])),
  CLAUDE_CONFIG_DIR: 'claude_config_dir',
  HTTPS_PROXY: 'proxy',
  https_proxy: 'proxy',
  NO_PROXY: 'no_proxy',
  no_proxy: 'no_proxy',
  WATCHDOG_CONFIG: 'config',
};
/** install or systemd sets these anyway. */
const PROVIDED = ['PATH', 'HOME', 'USER', 'XDG_RUNTIME_DIR', EXTRA_CA];

/** Adds the variables of a hand-written unit to `own`, wherever neither that nor the config file has a value. */
export function carryOver(unit: Variables, own: Variables): CarryOver {
  const saved = readConfigFile(configFileFor({ WATCHDOG_CONFIG: unit.WATCHDOG_CONFIG, ...own })).values ?? {};
  const names = Object.keys(unit).filter((name) => unit[name] && !PROVIDED.includes(name));
  const known = names.filter((name) => KEYS[name]);
  const carried = known.filter((name) => !own[name] && !((KEYS[name] ?? '') in saved));
  const added = Object.fromEntries(carried.map((name) => [name, unit[name]]));
  parseSettings(GeneralSettings, settingsIn(added), (key) => `${variableFor(key)} in your own ${SERVICE}`);
  return {
    env: { ...own, ...added },
    carried,
    outranked: known.filter((name) => !carried.includes(name) && own[name] !== unit[name]),
    unknown: names.filter((name) => !KEYS[name]),
  };
}
