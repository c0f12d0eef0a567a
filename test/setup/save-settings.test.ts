import { lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { afterEach, expect, test, vi } from 'vitest';
import { carryOver } from '../../src/setup/carry-over.ts';
import { planSettings, saveSecrets, writeConfig } from '../../src/setup/save-settings.ts';
import { rerunWithSudo } from '../../src/setup/sudo.ts';
import { unitVariables } from '../../src/setup/unit-variables.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { setUp } from '../support/watchdog.ts';

afterEach(() => vi.unstubAllEnvs());

/** Plans with only these variables, saves, and answers with the file's settings. */
function save(world, env = {}, { action, bot = false, path = '/usr/bin', unwatched = [] } = {}) {
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME: world.home, ...env })) vi.stubEnv(name, value);
  const { settings, toml } = planSettings({ env: process.env, path, action, hasBot: bot, unwatched });
  writeConfig(settings.configFile, toml);
  return parse(toml);
}

test('saves the variables, the flag above them, the folders, the proxy and a lasting PATH', async () => {
  const world = await setUp();
  world.addSession();
  const env = {
    WATCHDOG_ACTION: 'restart',
    MCP_STALE_THRESHOLD: '10m',
    XDG_STATE_HOME: '/s',
    https_proxy: 'http://127.0.0.1:1',
    NO_PROXY: 'a',
  };
  expect(save(world, env, { action: 'HEAL', path: '/x/node_modules/.bin:.:/a:/b:/a' })).toEqual({
    version: 1,
    action: 'heal',
    mcp_stale_threshold: '10m',
    chat_id: String(OWNER_ID),
    state_dir: '/s/mcp-watchdog',
    claude_config_dir: join(world.home, '.claude'),
    path: '/a:/b',
    proxy: 'http://127.0.0.1:1',
    no_proxy: 'a',
  });
  expect(statSync(world.configFile).mode & 0o777).toBe(0o600);
  expect(save(world, {}, { path: '/c:/b' })).toMatchObject({
    action: 'heal',
    state_dir: '/s/mcp-watchdog',
    path: '/c:/b:/a',
  });
});

test('keeps what the user wrote, through a link', async () => {
  const world = await setUp();
  world.addSession();
  const mine = '# Mine.\r\nChat_Id = 5 # me\r\nstate_dir = "~/state"\r\n';
  const target = world.writeFile('dotfiles/w.toml', `\uFEFF${mine}`);
  const link = join(world.home, 'link.toml');
  symlinkSync(target, link);
  save(world, { WATCHDOG_CONFIG: link });
  expect(readFileSync(target, 'utf8')).toContain(`${mine}version = 1\r\n`);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

test('pins each owner apart when they differ, and keeps them when access.json changes', async () => {
  const world = await setUp();
  world.addSession('cc', { allowFrom: [1] });
  world.addSession('cc2', { allowFrom: [2] });
  const pinned = save(world);
  expect([pinned.chat_id, pinned.sessions]).toEqual([undefined, { cc: { chat_id: '1' }, cc2: { chat_id: '2' } }]);
  world.addSession('cc2', { allowFrom: [1] });
  expect(save(world)).toEqual(pinned);

  world.addSession('cc2', { allowFrom: [2] });
  world.writeConfig('sessions = { cc = { action = "heal" } }');
  expect(() => save(world)).toThrow('Write [sessions.cc] as a table of its own');
});

test('the bot needs a token of its own and an owner, and becomes a session', async () => {
  const world = await setUp();
  const env = { WATCHDOG_BOT_TOKEN: world.api.addBot().token, DEFAULT_TOPIC: 'tides' };
  expect(() => save(world, env, { bot: true })).toThrow(/owner/);
  const { bot } = world.addSession();
  expect(() => save(world, {}, { bot: true })).toThrow(/token/i);
  expect(() => save(world, { WATCHDOG_BOT_TOKEN: bot.token }, { bot: true })).toThrow(/cc/);
  expect(save(world, env, { bot: true })).toMatchObject({
    sessions: { bot: { dir: join(world.stateDir, 'bot'), claude: false } },
    bot: { default_topic: 'tides' },
  });
});

test('a wrong action is named', async () => {
  const world = await setUp();
  expect(() => save(world, {}, { action: 'reboot' })).toThrow(
    '--action is "reboot"; it must be one of notify, restart, heal.',
  );
});

test.each([
  ['proxy.example:3128', 'http://proxy.example:3128'],
  ['me:pw@10.0.0.1:3128', 'http://me:pw@10.0.0.1:3128'],
  ['socks5://127.0.0.1:1080', 'socks5h://127.0.0.1:1080'],
  ['socks5h://127.0.0.1:1080', 'socks5h://127.0.0.1:1080'],
  ['socks4://127.0.0.1:1080', undefined],
  ['not a proxy', undefined],
])('the proxy %s is saved as %s', async (given, saved) => {
  expect(save(await setUp(), { HTTPS_PROXY: given }).proxy).toBe(saved);
});

test('a running session in another folder is added', async () => {
  const unwatched = [{ name: 'my.shop', dir: '/srv/my.shop/.telegram', pid: 1 }];
  expect(save(await setUp(), {}, { unwatched }).sessions).toEqual({ 'my.shop': { dir: '/srv/my.shop/.telegram' } });
});

test('the sudo command keeps the variables, but secrets go through the file', async () => {
  const world = await setUp();
  const env = {
    WATCHDOG_ACTION: 'restart',
    XDG_STATE_HOME: '/a b',
    WATCHDOG_BOT_TOKEN: '1:hush',
    HTTPS_PROXY: 'a:hush@b:1',
  };
  save(world);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(rerunWithSudo()).toMatch(/^(?!.*hush)sudo WATCHDOG_ACTION=restart 'XDG_STATE_HOME=\/a b' \//);
  expect(saveSecrets(process.env)).toEqual([expect.stringContaining('Saved bot_token, proxy')]);
  expect(parse(readFileSync(world.configFile, 'utf8'))).toMatchObject({
    bot_token: '1:hush',
    proxy: 'http://a:hush@b:1',
  });
});

test('a hand-written unit’s variables fill what the shell and the file leave open', async () => {
  const world = await setUp();
  world.writeConfig('chat_id = 5');
  const unit = unitVariables({
    Environment:
      'WATCHDOG_ACTION=restart "WATCHDOG_START_SCRIPT=/a \\"b\\"" WATCHDOG_CHAT_ID=6 WATCHDOG_INPUT_WAIT=1 PATH=/x',
    EnvironmentFiles: `${world.writeFile('unit env', 'MCP_STALE_THRESHOLD=900\nANTHROPIC_API_KEY=k')} (ignore_errors=no)`,
  });
  const own = { HOME: world.home, WATCHDOG_INPUT_WAIT: '2' };
  const { env, outranked, unknown } = carryOver(unit, own);
  expect([outranked, unknown]).toEqual([['WATCHDOG_CHAT_ID', 'WATCHDOG_INPUT_WAIT'], ['ANTHROPIC_API_KEY']]);
  expect(save(world, env)).toMatchObject({
    action: 'restart',
    start_script: '/a "b"',
    chat_id: 5,
    input_wait: '2',
    mcp_stale_threshold: '900',
  });
  expect(() => carryOver({ WATCHDOG_POLL_SILENCE: 'x' }, own)).toThrow(
    'WATCHDOG_POLL_SILENCE in your own mcp-watchdog.service',
  );
});

test('an added session gets no repairs from a script that cannot know its folder', async () => {
  const world = await setUp();
  const unwatched = [{ name: 'shop', dir: '/srv/shop/.telegram', pid: 1 }];
  const actionWith = (script) => {
    world.writeConfig('action = "heal"');
    world.writeFile('bin/start-tg.sh', script);
    return save(world, {}, { unwatched }).sessions.shop.action;
  };
  expect(actionWith('tmux new -d -s "$1" claude')).toBe('notify');
  expect(actionWith(readFileSync('config/start-tg.sh', 'utf8'))).toBeUndefined();
});
