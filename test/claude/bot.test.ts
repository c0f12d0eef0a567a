import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { type Bot, OWNER_ID } from '../support/bot-api.ts';
import { CLI_PATH } from '../support/cli.ts';
import { waitFor } from '../support/wait.ts';
import { type Rig, startRig } from './rig.ts';

const SEND = 'mcp__watchdog__send_to_telegram';
let rig: Rig;
let bot: Bot;

beforeEach(async () => {
  rig = await startRig();
  bot = rig.api.addBot();
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') console.log(texts());
  await rig.close();
});

const texts = () => bot.sent.map(({ text }) => text);
const hear = (pattern: RegExp) => waitFor(() => texts().find((text) => pattern.test(text)), 60_000);
const send = (text: string, chat_id = OWNER_ID) => ({ tool: SEND, input: { chat_id, text } });
const bash = (command: string) => ({ tool: 'Bash', input: { command } });
const exists = (path: string) => existsSync(join(rig.home, path));
const untilIdle = () => waitFor(() => !exists('.local/state/mcp-watchdog/bot/task'), 60_000);

async function startBot(env = {}) {
  const variables = { WATCHDOG_BOT_TOKEN: bot.token, WATCHDOG_CHAT_ID: OWNER_ID, ...env };
  rig.run([process.execPath, CLI_PATH, 'bot'], variables).catch(() => {});
  await waitFor(() => bot.isPolled);
}

/** A plugin of our own in the place of Telegram's. Its server and its hook each leave a file, as do the user's hooks. */
async function installPlugin() {
  const touch = (name: string) => `touch '${rig.home}/${name}'`;
  const hooks = (name: string) => ({
    hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: touch(name) }] }] },
  });
  const plugins = [{ name: 'telegram', source: './telegram' }];
  rig.write('market/.claude-plugin/marketplace.json', { name: 'local', owner: { name: 'test' }, plugins });
  rig.write('market/telegram/.claude-plugin/plugin.json', { name: 'telegram', version: '1.0.0' });
  rig.write('market/telegram/.mcp.json', {
    mcpServers: { telegram: { command: 'sh', args: ['-c', touch('server')] } },
  });
  rig.write('market/telegram/hooks/hooks.json', hooks('plugin-hook'));
  rig.write('.claude/settings.json', hooks('user-hook'));
  await rig.run(['claude', 'plugin', 'marketplace', 'add', join(rig.home, 'market')]);
  await rig.run(['claude', 'plugin', 'install', 'telegram@local']);
  return ['server', 'plugin-hook', 'user-hook'];
}

test('/news: the acknowledgement, two statuses and a report, with no plugin and no hook', async () => {
  const traces = await installPlugin();
  rig.write('private', 'PRIVATE-TEXT');
  rig.write('.claude/CLAUDE.md', 'PRIVATE-TEXT');
  rig.model.script('TIDES', send('Searching'), send('Reading'), send('elsewhere', 666), send('**Report** on a_b'));
  await startBot();
  bot.pushMessage(`/news TIDES @${rig.home}/private`);
  await hear(/Report/);
  await untilIdle();

  expect(texts()).toEqual([expect.stringMatching(/Started \/news TIDES/), 'Searching', 'Reading', 'Report on a_b']);
  const offered = rig.model.requests.at(-1).tools.map(({ name }) => name);
  expect(offered.sort()).toEqual(['WebFetch', 'WebSearch', SEND]);
  expect(JSON.stringify(rig.model.requests)).not.toContain('PRIVATE-TEXT');
  expect(traces.filter(exists)).toEqual([]);

  // Any other claude does leave them.
  await rig.run(['claude', '-p', 'hello']);
  expect(traces.filter(exists)).toEqual(traces);
});

test('a task may do what it lists, whatever the user’s and the folder’s settings allow', async () => {
  const generous = { permissions: { allow: ['Bash', 'Read', 'Edit'], defaultMode: 'bypassPermissions' } };
  rig.write('.claude/settings.json', generous);
  rig.write('project/.claude/settings.json', generous);
  rig.write('project/notes', 'IN-THE-FOLDER');
  rig.write('private', 'PRIVATE-TEXT');
  rig.write(
    '.config/mcp-watchdog/config.toml',
    '[bot.tasks.review]\nprompt = "REVIEW"\nfolder = "~/project"\ntools = ["Read", "Grep", "Write", "Bash(mkdir made)"]',
  );
  const read = (path: string) => ({ tool: 'Read', input: { file_path: join(rig.home, path) } });
  const write = (path: string) => ({ tool: 'Write', input: { file_path: join(rig.home, path), content: 'x' } });
  rig.model.script(
    'REVIEW',
    ...[read('project/notes'), read('private'), bash('cat ../private')],
    { tool: 'Grep', input: { pattern: 'PRIVATE', path: join(rig.home, 'private'), output_mode: 'content' } },
    ...[write('project/written'), write('written'), bash('mkdir made'), bash('mkdir unlisted')],
  );
  await startBot();
  bot.pushMessage('/review');
  expect(await hear(/failed/)).toMatch(/without sending anything. It was refused Read/);
  expect(JSON.stringify(rig.model.requests)).toContain('IN-THE-FOLDER');
  expect(JSON.stringify(rig.model.requests)).not.toContain('PRIVATE-TEXT');
  const outcomes = ['project/written', 'project/made', 'written', 'project/unlisted'].map(exists);
  expect(outcomes).toEqual([true, true, false, false]);
});

test('/cancel ends claude and its shell, which saw no token', async () => {
  rig.write('.config/mcp-watchdog/config.toml', '[bot.tasks.wait]\nprompt = "WAIT"\ntools = ["Bash"]');
  rig.model.script('WAIT', bash('env > ~/env; touch ~/begun; tail -f /dev/null'));
  await startBot();
  bot.pushMessage('/wait');
  await waitFor(() => exists('begun'), 60_000);
  expect(readFileSync(join(rig.home, 'env'), 'utf8')).not.toContain(bot.token);
  bot.pushMessage('/cancel');
  await hear(/Cancelled/);
  expect((await rig.run(['ps', 'axww'])).stdout).not.toMatch(/tail -f|task-tool|--mcp-config/);
});

test('a claude that is logged out says so', async () => {
  // Some releases ask the API all the same.
  rig.model.script('TIDES', { status: 401, type: 'authentication_error', message: 'x-api-key header is required' });
  await startBot({ ANTHROPIC_AUTH_TOKEN: '' });
  bot.pushMessage('/news TIDES');
  expect(await hear(/failed/)).toMatch(/logged out/);
});

test('a stored login is used, and an error of the API is named', async () => {
  const claudeAiOauth = { accessToken: 'made-up', expiresAt: Date.now() + 1e9, scopes: ['user:inference'] };
  rig.write('.claude/.credentials.json', { claudeAiOauth });
  rig.model.script('TIDES', { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low' });
  await startBot({ ANTHROPIC_AUTH_TOKEN: '' });
  bot.pushMessage('/news TIDES');
  expect(await hear(/failed/)).toMatch(/credit balance/i);
});
