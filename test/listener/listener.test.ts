import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { planRetry } from '../../src/listener/backoff.ts';
import { Listener } from '../../src/listener/listener.ts';
import { TelegramRefusal, TelegramUnreachable } from '../../src/telegram/errors.ts';
import { startBotApi } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';

async function setUp() {
  const api = await startBotApi();
  const bot = api.addBot();
  const folder = mkdtempSync(join(tmpdir(), 'listener-'));
  const listeners = [];
  const store = {
    destination: 'memory',
    offset: 0,
    texts: [],
    isFull: false,
    readOffset: () => store.offset,
    commit(updates, offset) {
      if (store.isFull) throw new Error('disk is full');
      store.texts.push(...updates.map((update) => update.message.text));
      store.offset = offset;
    },
  };
  const listen = (options = {}) => {
    const base = {
      bot: { api: { telegram_api: api.url }, token: bot.token },
      folder,
      allowedUpdates: ['message'],
      store,
    };
    listeners.push(new Listener({ ...base, ...options }));
    return listeners.at(-1);
  };
  onTestFinished(async () => {
    await Promise.all(listeners.map((listener) => listener.stop()));
    await api.close();
    rmSync(folder, { recursive: true });
  });
  return { api, bot, folder, store, listen };
}

test('confirms nothing that the store did not keep, and revives the loop', async () => {
  const { bot, folder, store, listen } = await setUp();
  store.isFull = true;
  bot.pushMessage('one');
  const listener = listen();
  expect(await waitFor(() => listener.problem)).toContain('disk is full');
  expect(bot.pending).toBe(1);
  expect(existsSync(join(folder, 'last_sid'))).toBe(false);
  store.isFull = false;
  await waitFor(() => bot.pending === 0 && !listener.problem);
  expect(store.texts).toEqual(['one']);
  expect(existsSync(join(folder, 'last_sid'))).toBe(true);
});

test('replaces an old bot.pid on a full disk too', async () => {
  const { folder, listen } = await setUp();
  const file = join(folder, 'bot.pid');
  writeFileSync(file, '1');
  // Writing the new content fails with ENOSPC.
  symlinkSync('/dev/full', `${file}.${process.pid}.tmp`);
  const listener = listen();
  await listener.caughtUp;
  expect(readFileSync(file, 'utf8')).toBe(String(process.pid));
  const inMemory = realpathSync(file);
  onTestFinished(() => rmSync(inMemory));
  expect(inMemory).toMatch(/^\/dev\/shm\//);
  await listener.stop();
  expect(existsSync(file)).toBe(false);
});

test('is caught up only when what waited at the start is stored', async () => {
  const { bot, store, listen } = await setUp();
  for (let count = 0; count < 250; count++) bot.pushMessage('waiting');
  await listen().caughtUp;
  expect(store.texts).toHaveLength(250);
});

test('follows update ids that start again lower', async () => {
  const { bot, store, listen } = await setUp();
  bot.pushMessage('high');
  listen();
  await waitFor(() => bot.pending === 0);
  bot.queue.nextId = 3_000_000;
  bot.pushMessage('low');
  await waitFor(() => bot.pending === 0);
  expect(store).toMatchObject({ texts: ['high', 'low'], offset: 3_000_001 });
});

test.each(['reset', 'html', 500, 'hang'])('rides out %s', async (failure) => {
  const { api, bot, store, listen } = await setUp();
  api.fail({ with: failure, method: 'getUpdates', times: 1, afterEffect: true });
  bot.pushMessage('one');
  listen({ pollSeconds: 1 });
  await waitFor(() => bot.pending === 0, 25_000);
  expect(store.texts).toEqual(['one']);
});

test('deletes a webhook at the start only, keeps its updates, and hides its path', async () => {
  const { api, bot, store, listen } = await setUp();
  bot.setWebhook('https://hooks.example/secret');
  bot.pushMessage('waiting');
  const notices = [];
  const listener = listen({ onWebhookDeleted: (notice) => notices.push(notice) });
  await waitFor(() => bot.isPolled);
  expect(store.texts).toEqual(['waiting']);
  expect(notices).toEqual([expect.stringContaining('at hooks.example,')]);
  bot.setWebhook('https://hooks.example/again');
  expect(await waitFor(() => listener.problem)).toContain('set a webhook');
  expect(api.callsTo('deleteWebhook')).toHaveLength(1);
});

test('one polls, the others learn its problem, and one of them takes over', async () => {
  const { api, bot, folder, store, listen } = await setUp();
  const first = listen();
  await waitFor(() => bot.isPolled);
  expect(readFileSync(join(folder, 'bot.pid'), 'utf8')).toBe(String(process.pid));
  const second = listen();
  const apart = listen({ store: { ...store, destination: 'other' } });
  const elsewhere = listen({ folder: join(folder, 'other') });
  expect(await waitFor(() => apart.problem)).toContain('in memory, not here');
  expect(await waitFor(() => elsewhere.problem)).toContain('another command or state folder');
  await Promise.all([apart.stop(), elsewhere.stop()]);
  api.fail({ with: 409, method: 'getUpdates', times: 1 });
  expect(await waitFor(() => second.problem)).toContain('409');
  expect([first.isPolling, second.isPolling]).toEqual([true, false]);
  await first.stop();
  bot.pushMessage('later');
  await waitFor(() => store.texts.length > 0);
  expect(second.isPolling).toBe(true);
  await second.stop();
  expect(existsSync(join(folder, 'bot.pid'))).toBe(false);
});

test('calls Telegram for nothing while the token is refused', async () => {
  const { api, listen } = await setUp();
  const listener = listen({ checkToken: () => expect.unreachable('taken') });
  expect(await waitFor(() => listener.problem)).toContain('taken');
  expect(api.calls).toEqual([]);
});

test.each([
  [new TelegramUnreachable('reset'), [0.5, 1, 2, 15]],
  [new TelegramRefusal(409, 'Conflict'), [5, 10, 20, 60]],
  [new TelegramRefusal(401, 'Unauthorized'), [5, 10, 20, 60]],
  [new TelegramRefusal(429, 'Too Many Requests', 40_000), [40, 40, 40, 40]],
])('backs off after %s', (error, seconds) => {
  expect([1, 2, 3, 5000].map((failures) => planRetry(error, failures).waitMs / 1000)).toEqual(seconds);
});
