import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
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
  expect(files).toEqual(['bot.pid', 'last_sid', 'listener.json', 'messages.db']);
  for (const file of files) {
    expect(statSync(join(folder, file)).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(folder, file), 'latin1')).not.toContain(bot.token);
  }
  child.stdin.end();
  expect(await done).toMatchObject({ code: 0, stdout: '', stderr: '' });
  expect(existsSync(join(folder, 'bot.pid'))).toBe(false);
});

test('refuses the bot of any session but itself, and calls Telegram for nothing', async () => {
  const { api, bot, env, home, folder } = await setUp();
  const config = join(home, 'config.toml');
  const start = (toml: string) => {
    writeFileSync(config, toml);
    return runCli(['mcp'], { env: { ...env, WATCHDOG_CONFIG: config }, cwd: home });
  };
  const refusal = (name: string) => ({ code: 1, stderr: expect.stringContaining(`bot of the session "${name}"`) });
  const commandBot = `bot_token = "${bot.token}"\n[sessions.bot]\ndir = "${dirname(folder)}/bot"\nclaude = false\n`;
  expect(await start(commandBot)).toMatchObject(refusal('bot'));

  const plugin = join(home, '.claude/channels/telegram-work');
  for (const dir of [plugin, folder]) {
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, '.env'), `TELEGRAM_BOT_TOKEN=${bot.token}\n`);
  }
  expect(await start('[sessions.work]\nignore = true\n')).toMatchObject(refusal('work'));
  expect(api.calls).toEqual([]);

  rmSync(plugin, { recursive: true });
  const withTypo = `remind_evry = "2h"\n[sessions.chats]\ndir = "${folder}"\nclaude = false\n`;
  expect(await start(withTypo)).toMatchObject({ code: 0, stderr: expect.stringContaining('line 1') });
});

test('confirms only what the next start will find, whatever happens to the file', async () => {
  const { bot, folder, connect } = await setUp();
  const path = join(folder, 'messages.db');
  const { use } = await connect();
  /** Reads a copy of the one file, as a new process would find it. */
  const afterWriting = async (text: string) => {
    bot.pushMessage(text);
    await waitFor(() => bot.pending === 0);
    copyFileSync(path, `${folder}.copy`);
    const db = new DatabaseSync(`${folder}.copy`);
    const texts = db.prepare('SELECT text FROM messages ORDER BY id').all();
    db.close();
    return texts.map((row) => row.text);
  };
  expect(await afterWriting('first')).toEqual(['first']);
  const backup = readFileSync(path);
  rmSync(folder, { recursive: true });
  expect(await afterWriting('deleted')).toEqual(['deleted']);
  expect((await use('get_known_chats')).notes).toContain('deleted, moved or replaced');
  expect(existsSync(join(folder, 'bot.pid'))).toBe(true);

  writeFileSync(`${path}.new`, backup);
  renameSync(`${path}.new`, path);
  expect(await afterWriting('replaced')).toEqual(['first', 'replaced']);
  writeFileSync(path, backup);
  expect(await afterWriting('overwritten')).toEqual(['first', 'overwritten']);
  writeFileSync(path, '');
  expect(await afterWriting('emptied')).toEqual(['emptied']);

  writeFileSync(path, 'x'.repeat(9000));
  bot.pushMessage('waits');
  expect(await use('get_known_chats')).toMatchObject({ isError: true, text: expect.stringContaining('is damaged') });
  expect(bot.pending).toBe(1);
  rmSync(path);
  expect(await afterWriting('mended')).toEqual(['waits', 'mended']);
});

test('a damaged database gets one sentence, and is left as it is', async () => {
  const { api, env, home, folder } = await setUp();
  mkdirSync(folder, { recursive: true });
  const damaged = readFileSync('test/formats/v1/mcp-8100000009/messages.db').fill(7, 2000, 4096);
  writeFileSync(join(folder, 'messages.db'), damaged);
  const { code, stderr } = await runCli(['mcp'], { env, cwd: home });
  expect([code, api.calls]).toEqual([1, []]);
  expect(stderr).toMatch(/^The database \S+ is damaged \(.*move it away.*\n$/);
  expect(readFileSync(join(folder, 'messages.db')).subarray(100).equals(damaged.subarray(100))).toBe(true);
});

test('ends when it can no longer hear its client, so that another server can poll', async () => {
  const { env, home } = await setUp();
  const { child, done } = startCli(['mcp'], { env, cwd: home, timeoutMs: 20_000 });
  child.stdin.write('x'.repeat(11 * 2 ** 20));
  expect(await done).toMatchObject({ signal: null, stderr: expect.stringContaining('maximum size') });
});

test('a send that never reached Telegram is reported as not sent', async () => {
  const { api, connect } = await setUp();
  await api.goDown();
  const { use } = await connect({ variables: { AUTO_APPROVE: 'true' } });
  expect((await use('send_message', { chat_id: OWNER_ID, text: 'hi' })).text).toMatch(/^Not sent\. Telegram cannot/);
});

test('says how to get SQLite where it is missing', async () => {
  const { env, home } = await setUp();
  cpSync(dirname(CLI_PATH), join(home, 'dist'), { recursive: true });
  const options = { env, extendEnv: false, cwd: home, input: '', reject: false };
  const { exitCode, stderr } = await execa(process.execPath, ['dist/mcp-watchdog.cjs', 'mcp'], options);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^This command needs SQLite.*--include=optional\.$/);
});
