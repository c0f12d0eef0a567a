import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { installHooks } from '../../src/setup/hooks.ts';
import { setUp } from '../support/watchdog.ts';

/** A host without systemd, whatever runs the tests. test/systemd has the real installs. */
async function setUpHost() {
  const world = await setUp();
  world.env.PATH = `${dirname(world.writeFile('tools/systemctl', '#!/bin/sh\nexit 1\n', 0o755))}:${world.env.PATH}`;
  return world;
}

const hooksWith = (...commands) =>
  JSON.stringify({ hooks: { Stop: [{ hooks: commands.map((command) => ({ type: 'command', command })) }] } });

test('install names hand-written progress hooks and no others, and says what the bot would add', async () => {
  const world = await setUpHost();
  world.addSession();
  world.writeFile('hooks/progress.py', 'post("https://api.telegram.org/bot" + token)');
  world.writeFile('hooks/format.sh', 'prettier .');
  const curl = 'curl https://api.telegram.org/bot1:hush/sendChatAction';
  world.writeFile(
    '.claude/settings.json',
    hooksWith('bash ~/hooks/tg-thinking.sh start', 'python3 "$HOME/hooks/progress.py"', '~/hooks/format.sh', curl),
  );
  const { stdout, stderr } = await world.run(['install', '--hooks', '--dry-run'], {
    HTTPS_PROXY: 'socks4://127.0.0.1:1',
  });
  expect(stdout, stderr).toContain('too: tg-thinking.sh, progress.py, a command that calls the Bot API. If');
  expect(stdout).not.toContain('hush');
  expect(stdout).toMatch(/^With the command bot .* install --bot$/m);
  expect(stdout).toContain('The proxy in your environment is not saved');
});

test('install and doctor name a running session whose folder is not watched', async () => {
  const world = await setUpHost();
  const { dir } = await world.startSession('shop');
  world.writeConfig('claude_config_dir = "~/elsewhere"');
  expect((await world.run(['doctor'])).stdout).toMatch(new RegExp(`PROBLEM .*${dir}.* install`));
  expect((await world.run(['install', '--dry-run'])).stdout).toMatch(
    /Would save .*sessions.telegram-shop.dir.*\n {2}telegram-shop: /s,
  );
});

test('install refuses a config file with a mistake, though ticks go on', async () => {
  const world = await setUpHost();
  world.writeConfig('remind_evry = "2h"');
  const { code, stderr } = await world.run(['install', '--dry-run']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('config.toml, line 1: remind_evry')]);
  expect((await world.run(['tick'])).code).toBe(0);
});

test('uninstall can remove only the hooks, or only the bot', async () => {
  const world = await setUpHost();
  const theirs = hooksWith('true');
  const claudeSettings = world.writeFile('.claude/settings.json', theirs);
  const config = `chat_id = 5\n\n[sessions.bot]\ndir = "${world.stateDir}/bot"\nclaude = false\n`;
  const copy = world.writeFile('.local/share/mcp-watchdog/package.json', '{}');
  const after = async (option) => {
    world.writeConfig(config);
    installHooks(dirname(claudeSettings), ['/node', '/entry']);
    expect((await world.run(['uninstall', option])).code).toBe(0);
    return [claudeSettings, world.configFile, copy].map((file) => readFileSync(file, 'utf8'));
  };
  expect(await after('--hooks')).toEqual([theirs, config, '{}']);
  expect(await after('--bot')).toEqual([expect.stringContaining('/entry hook'), 'chat_id = 5\n', '{}']);
});
