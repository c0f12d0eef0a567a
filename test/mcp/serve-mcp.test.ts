import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { OWNER_ID } from '../support/bot-api.ts';
import { CLI_PATH, runCli, startCli } from '../support/cli.ts';
import { waitFor } from '../support/wait.ts';
import { readAll, startMcpWorld } from './client.ts';
import { killUnderTraffic } from './kills.ts';

async function setUp() {
  const world = await startMcpWorld();
  onTestFinished(world.close);
  return world;
}

test('loses and doubles nothing across kill -9', async () => {
  const { written, stored } = await killUnderTraffic(await setUp(), 3);
  expect(written.length).toBeGreaterThanOrEqual(250);
  expect(stored).toEqual(written);
});

test('of two clients one polls, both read and see its 409, and the other takes over', async () => {
  const { api, bot, folder, connect } = await setUp();
  const servers = await Promise.all([connect(), connect()]);
  bot.pushMessage('one');
  await waitFor(() => bot.pending === 0);
  const pollerPid = () => Number(readFileSync(join(folder, 'bot.pid'), 'utf8'));
  const reader = servers.find(({ pid }) => pid !== pollerPid());
  for (const { use } of servers) expect(await readAll(use, OWNER_ID)).toEqual(['one']);
  expect(api.callsTo('deleteWebhook')).toHaveLength(1);

  const clear = api.fail({ with: 409, method: 'getUpdates' });
  await waitFor(async () => (await reader.use('get_known_chats')).notes.includes('409 Conflict'));
  clear();
  process.kill(pollerPid(), 'SIGKILL');
  bot.pushMessage('two');
  await waitFor(() => bot.pending === 0);
  expect(pollerPid()).toBe(reader.pid);
  expect(await readAll(reader.use, OWNER_ID)).toEqual(['one', 'two']);
});

test('keeps its files private and free of the token, and ends with its input', async () => {
  const { bot, env, home, folder } = await setUp();
  bot.pushMessage('one');
  const { child, done } = startCli(['mcp'], { env, cwd: home, timeoutMs: 20_000 });
  await waitFor(() => bot.isPolled);
  const files = readdirSync(folder).sort();
  expect(files).toEqual(['bot.pid', 'last_sid', 'listener.json', 'messages.db', 'messages.db-shm', 'messages.db-wal']);
  for (const file of files) {
    expect(statSync(join(folder, file)).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(folder, file), 'latin1')).not.toContain(bot.token);
  }
  child.stdin.end();
  expect(await done).toMatchObject({ code: 0, stdout: '', stderr: '' });
  expect(existsSync(join(folder, 'bot.pid'))).toBe(false);
});

test('refuses a plugin session’s token, but not that of a session with no claude', async () => {
  const { api, bot, env, home } = await setUp();
  const dir = join(home, '.claude/channels/telegram-work');
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, '.env'), `TELEGRAM_BOT_TOKEN=${bot.token}\n`);
  const refused = await runCli(['mcp'], { env, cwd: home });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('plugin session "work"') });
  expect(api.calls).toEqual([]);

  const config = join(home, 'config.toml');
  writeFileSync(config, `[sessions.archive]\ndir = "${dir}"\nclaude = false\n`);
  expect(await runCli(['mcp'], { env: { ...env, WATCHDOG_CONFIG: config }, cwd: home })).toMatchObject({ code: 0 });
});

test('says how to get SQLite where it is missing', async () => {
  const { env, home } = await setUp();
  cpSync(dirname(CLI_PATH), join(home, 'dist'), { recursive: true });
  const options = { env, extendEnv: false, cwd: home, input: '', reject: false };
  const { exitCode, stderr } = await execa(process.execPath, ['dist/mcp-watchdog.cjs', 'mcp'], options);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^This command needs SQLite.*--include=optional\.$/);
});
