import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepLastGood, lastGoodFile } from '../../src/config/last-good.ts';
import { SECRET_KEYS } from '../../src/config/schema.ts';
import { loadSettings, loadValidSettings } from '../../src/config/settings.ts';
import { scratchFolder } from '../support/scratch.ts';

function scratch() {
  const home = scratchFolder('last-good-');
  const configFile = join(home, 'config.toml');
  const env = { HOME: home, WATCHDOG_CONFIG: configFile };
  const load = (toml) => {
    writeFileSync(configFile, toml);
    return loadSettings(env);
  };
  return { home, configFile, env, load };
}

const GOOD = 'state_dir = "/srv/state"\nchat_id = 5\nbot_token = "1:hush"\n';

test.each([
  [
    `${GOOD}remind_evry = "2h"`,
    /^\S+config.toml, line 4: remind_evry is not a setting here. Did you mean "remind_every"\?$/,
  ],
  ['state_dir = "/srv/other\nchat_id = 6', /^\S+config.toml, line 1: /],
  ['\nbot_token = 1:hush', /^(?!.*hush)\S+config.toml, line 2: /s],
  ['a\0c\0', /is not UTF-8/],
])('after the edit %j the last good settings stay in use', (toml, problem) => {
  const { load, env } = scratch();
  keepLastGood(load(GOOD));
  keepLastGood(load(toml));
  expect(load(toml)).toMatchObject({ state_dir: '/srv/state', chat_id: '5', bot_token: '1:hush' });
  expect(load(toml).problem).toMatch(problem);
  expect(() => loadValidSettings(env)).toThrow(problem);
  expect(load('chat_id = 7').problem).toBeUndefined();
});

test('loading writes nothing, and the copy is private and goes with the file', () => {
  const { load, home, configFile } = scratch();
  const settings = load(GOOD);
  expect(readdirSync(home)).toEqual(['config.toml']);
  keepLastGood(settings);
  expect(statSync(lastGoodFile(home)).mode & 0o777).toBe(0o600);
  rmSync(configFile);
  keepLastGood(settings);
  expect(existsSync(lastGoodFile(home))).toBe(false);
});

test('nothing is written into the home of another user', () => {
  const { load, home } = scratch();
  const geteuid = vi.spyOn(process, 'geteuid').mockReturnValue(statSync(home).uid + 1);
  onTestFinished(() => geteuid.mockRestore());
  keepLastGood(load(GOOD));
  expect(readdirSync(home)).toEqual(['config.toml']);
});

test('the copy of one file does not stand in for another', () => {
  const { load, home } = scratch();
  keepLastGood(load(GOOD));
  writeFileSync(join(home, 'other.toml'), 'acton = "heal"');
  expect(loadSettings({ HOME: home, WATCHDOG_CONFIG: join(home, 'other.toml') }).chat_id).toBeUndefined();
});

test.each([
  ['remind_evry = "2h"\n[sessions.cc]\ninput_wait = 1', 4, { sessions: { cc: { input_wait: 1000 } } }],
  ['action = heal\ndisable = [\n"API_ERROR",\n]', 4, { action: 'notify', disable: ['API_ERROR'] }],
  ['action = "heal"\naction = "restart"', 5, {}],
  [
    '[sessions.cc\naction = "heal"\n[sessions.b]\nignore = true',
    4,
    { action: 'notify', sessions: { b: { ignore: true } } },
  ],
  ['sessions.cc]\naction = "heal"', 4, { action: 'notify' }],
])('with no copy yet, the valid lines around %j are used', (toml, line, expected) => {
  const settings = scratch().load(GOOD + toml);
  expect(settings).toMatchObject({ state_dir: '/srv/state', chat_id: '5', ...expected });
  expect(settings.problem).toMatch(new RegExp(`^\\S+, line ${line}: .*$`));
});

test.each([
  'stat_dir = "/srv/state"',
  'state_dir = /srv/state',
  'export WATCHDOG_PROXY=http://proxy',
  'telegram_api = "localhost:8081"',
  'chat_id = "me"',
  '[sesions.cc]\nchat_id = 9',
  'version = 2',
  '# Mine\rstate_dir = "/srv/state"\r',
  'a: 1\nb: 2\nc: 3\nd: 4\ne: 5\nf: 6',
])('with no copy yet, %j is refused, since a default is no safe stand-in', (toml) => {
  expect(() => scratch().load(toml)).toThrow(/config.toml, line 1: /);
});

test('the value of a secret setting is never shown', () => {
  expect(SECRET_KEYS).toEqual(['bot_token', 'proxy', 'ping_url', 'ntfy_url', 'ntfy_token', 'webhook_url']);
  const { load } = scratch();
  keepLastGood(load(''));
  for (const key of SECRET_KEYS) expect(load(`${key} = ["hush"]`).problem).toMatch(/^(?!.*hush).*its value is secret/);
});
