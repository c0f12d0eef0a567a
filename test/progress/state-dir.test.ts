import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { plainStateDir } from '../../src/progress/state-dir.ts';
import { scratchFolder } from '../support/scratch.ts';

test.each([
  ['', {}, true],
  ['# state_dir = "/no"\naction = "heal"', { XDG_STATE_HOME: '/xdg' }, true],
  ['\uFEFFstate_dir = "/file"\r\n', {}, true],
  ['state_dir = "/file"', { WATCHDOG_STATE_DIR: '/env' }, true],
  ['state_dir = "/file"', { XDG_CONFIG_HOME: '/no/such' }, true],
  ['state_dir = "/file"', { WATCHDOG_CONFIG: '/no/such.toml' }, true],
  ["STATE_DIR = '/file'", {}, false],
  ['state_dir = "~/file"', {}, false],
  ['state_dir = "/file" # "here"', {}, false],
  ['', { WATCHDOG_STATE_DIR: '"/env"' }, false],
])('agrees with the settings, or leaves it to them: %j %j', (config, variables, isPlain) => {
  const HOME = scratchFolder('state-dir-');
  mkdirSync(join(HOME, '.config/mcp-watchdog'), { recursive: true });
  writeFileSync(join(HOME, '.config/mcp-watchdog/config.toml'), config);
  const env = { HOME, ...variables };
  expect(plainStateDir(env)).toBe(isPlain ? loadSettings(env).state_dir : undefined);
});
