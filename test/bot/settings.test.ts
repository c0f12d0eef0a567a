import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { buildCommands } from '../../src/bot/commands.ts';
import { readBotSettings } from '../../src/bot/settings.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { scratchFolder } from '../support/scratch.ts';

const home = scratchFolder('bot-settings-', afterAll);

function read(toml: string, variables = {}) {
  const file = join(home, 'config.toml');
  writeFileSync(file, toml);
  const env = { HOME: home, WATCHDOG_CONFIG: file, WATCHDOG_BOT_TOKEN: '1:a', WATCHDOG_CHAT_ID: '5', ...variables };
  return readBotSettings(loadSettings(env), env);
}

test('a table as people type it', () => {
  const { owners, tasks } = read(
    '\uFEFF[bot]\r\nOwners = "6, 7"\r\ndefault_topic = "tides"\r\n[bot.tasks.news]\r\ntimeout = "5m"\r\n' +
      '[bot.tasks.Review]\r\nprompt = """Look\r\nwell"""\r\ntools = "webfetch, Bash(git log *) READ"\r\n',
  );
  expect(owners).toEqual([5, 6, 7]);
  expect(tasks).toMatchObject([
    { name: 'news', default: 'tides', timeout: 300_000, tools: ['WebSearch', 'WebFetch'] },
    { name: 'review', prompt: 'Look\nwell', tools: ['WebFetch', 'Bash(git log *)', 'Read'] },
  ]);
});

test('a task has no tools unless it lists them', () => {
  expect(read('[bot.tasks.a]\nprompt = "x"').tasks[1].tools).toEqual([]);
});

test('a task with the name of a built-in command gets another name', () => {
  const tables = ['logs', 'logs_task', 'start'].map((name) => `[bot.tasks.${name}]\nprompt = "x"\n`);
  const { commands, warnings } = buildCommands(read(tables.join('')));
  expect(commands.slice(-3).map(({ name }) => name)).toEqual(['logs_task_', 'logs_task', 'start_task']);
  expect(warnings[0]).toMatch(/your task of that name is \/logs_task_/);
});

test.each([
  ['', { WATCHDOG_BOT_TOKEN: '' }, /bot of its own/],
  ['', { WATCHDOG_CHAT_ID: '' }, /has no owner/],
  ['', { WATCHDOG_CHAT_ID: '-100123' }, /is a group or a channel/],
  ['bot = true', {}, /^bot in .* table/],
  ['[bot]\nowners = ["@me"]', {}, /bot\.owners .* numeric/],
  ['[bot]\nowner = 6', {}, /Did you mean "owners"/],
  ['[bot.tasks.a]\ntools = []', {}, /needs a prompt/],
  ['[bot.tasks.a]\nprompt = "x"\ntools = ["default"]', {}, /one of WebSearch/],
  ['[bot.tasks.a]\nprompt = "x"\ntimeout = "30d"', {}, /at most 1d/],
  ['[bot.tasks.a]\nprompt = "x"\nfolder = "repo"', {}, /absolute path/],
  ['[bot.tasks.a-b]\nprompt = "x"', {}, /32 letters/],
])('%j with %j is refused', (toml, variables, message) => {
  expect(() => read(toml, variables)).toThrow(message);
});
