import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findSessions } from '../../src/config/sessions.ts';
import { loadValidSettings } from '../../src/config/settings.ts';
import { parseDuration } from '../../src/system/duration.ts';
import { scratchFolder } from '../support/scratch.ts';

const CONFIG = '.config/mcp-watchdog/config.toml';
const channel = (folder, file) => `.claude/channels/${folder}/${file}`;

function load(files, env = {}) {
  const home = scratchFolder('settings-');
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text.replaceAll('@HOME', home));
  }
  return loadValidSettings({ HOME: home, ...env });
}

test.each([
  [1800, 1800],
  ['90', 90],
  ['30m', 1800],
  ['1H 30M', 5400],
  ['2 hours', 7200],
  ['7d', 604800],
  ['5ms', undefined],
  ['-1', undefined],
  ['', undefined],
])('the duration %j', (given, seconds) => expect(parseDuration(given)).toBe(seconds && seconds * 1000));

test('the environment beats the file, and a session’s own table beats both', () => {
  const files = {
    [CONFIG]: 'action = "restart"\nchat_id = 5\n[sessions.cc2]\naction = "notify"',
    [channel('telegram', '.env')]: '',
    [channel('telegram-cc2', '.env')]: '',
  };
  const sessions = findSessions(load(files, { WATCHDOG_ACTION: ' "Heal"\r', WATCHDOG_CHAT_ID: '' }));
  expect(sessions.map(({ settings }) => `${settings.action} ${settings.chat_id}`)).toEqual(['heal 5', 'notify 5']);
});

test('files as Windows saves them read like clean ones', () => {
  const [session] = findSessions(
    load({
      [CONFIG]: '\ufeff\r\nAction = "RESTART"\r\n[Sessions.cc]\r\nDisable = "no_reply, api_error"\r\n',
      [channel('telegram', '.env')]: '\ufeffexport TELEGRAM_BOT_TOKEN="1:a"\r\n\r\n',
      [channel('telegram', 'access.json')]: '\ufeff{"allowFrom": [7]}\r\n',
    }),
  );
  expect(session).toMatchObject({
    token: '1:a',
    owner: '7',
    settings: { action: 'restart' },
    off: expect.arrayContaining(['API_ERROR']),
  });
});

test.each([
  [{}, { WATCHDOG_ACTION: 'reboot' }, /^WATCHDOG_ACTION is "reboot"; it must be one of notify, restart, heal.$/],
  [{}, { MCP_STALE_THRESHOLD: 'soon' }, /^MCP_STALE_THRESHOLD is "soon"; it must be .*seconds.*30m/],
  [
    {},
    { WATCHDOG_BOT_TOKEN: 'hush' },
    /^WATCHDOG_BOT_TOKEN is not valid \(its value is secret\); it must be a bot token/,
  ],
  [{ [CONFIG]: 'acton = "heal"' }, {}, /config.toml, line 1: acton is not a setting here. Did you mean "action"/],
  [
    { [CONFIG]: '[sessions.cc]\ndisable = ["PLUGIN"]' },
    {},
    /line 2: sessions.cc.disable is "PLUGIN"; it must be one of CLAUDE_DEAD/,
  ],
  [{ [CONFIG]: 'sessions = 5' }, {}, /line 1: sessions is 5; it must be .*table/],
  [{ [CONFIG]: '\nbot_token = 1:hush' }, {}, /^(?!.*hush).*config.toml, line 2: /s],
  [{ [CONFIG]: '[Bot]\nowners = [1]\n[bot.tasks.x]' }, {}, /config.toml, line 3: "bot" is there twice/],
  [{ [CONFIG]: 'version = 2' }, {}, /line 1: version is 2/],
])('%j with %j is refused by name', (files, env, message) => {
  expect(() => load(files, env)).toThrow(message);
});

test('sessions are found, added, renamed and ignored', () => {
  const found = ['telegram', 'telegram-team-cc', 'telegram-old', 'telegram-off', 'discord'].map((folder) => [
    channel(folder, 'bot.pid'),
    '',
  ]);
  const config =
    '[sessions.new]\ndir = "@HOME/.claude/channels/telegram-old/"\n[sessions.off]\nignore = true\n[sessions.mcp]\ndir = "/x"\nclaude = false';
  const settings = load(
    { ...Object.fromEntries(found), [channel('telegram-empty', 'notes')]: '', [CONFIG]: config },
    { WATCHDOG_ACTION: 'heal' },
  );
  expect(findSessions(settings).map(({ name, settings }) => `${name} ${settings.action}`)).toEqual([
    'cc heal',
    'team-cc heal',
    'new heal',
    'mcp notify',
  ]);
  expect(findSessions(settings, ['empty']).map(({ name }) => name)).toContain('empty');
});
