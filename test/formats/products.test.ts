import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readAll, startMcpWorld } from '../mcp/client.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { setUp } from '../support/watchdog.ts';
import { readFixture, restore, restoreDatabase } from './fixtures.ts';

test('the message database keeps its chats, messages and search index, and takes new messages', async () => {
  const { api, home, connect, close } = await startMcpWorld();
  onTestFinished(close);
  const bot = api.addBot(`8100000009:${'MadeUp'.padEnd(35, 'x')}`);
  restoreDatabase({ stateDir: join(home, '.local/state/mcp-watchdog') }, `mcp-${bot.id}/messages.db`);
  bot.queue.nextId += 100;
  bot.pushMessage('After the upgrade', { message_id: 100 });
  const { use } = await connect({ variables: { TELEGRAM_BOT_TOKEN: bot.token } });
  await waitFor(() => bot.pending === 0);
  expect(await readAll(use, OWNER_ID)).toEqual([
    'Встреча at 10, bring the café key',
    '[photo] The whiteboard',
    'Got it.',
    'After the upgrade',
  ]);
  expect(await readAll(use, -500)).toEqual(['明天开会', expect.stringContaining('became the supergroup'), 'Moved']);
  for (const query of ['встреч CAFE', '开会']) expect((await use('search_messages', { query })).text).toMatch(/^In /);
});

test('the bot answers each order in its book once, and repeats none that had begun', async () => {
  const world = await setUp();
  const bot = world.api.addBot(`8100000008:${'MadeUp'.padEnd(35, 'x')}`);
  world.addSession();
  const restarts = world.useScript();
  restoreDatabase(world, `bot/orders-${bot.id}.db`);
  const { child, done } = world.spawn(['bot'], { WATCHDOG_BOT_TOKEN: bot.token, WATCHDOG_CHAT_ID: `${OWNER_ID}` });
  await waitFor(() => bot.sent.length >= 2);
  child.kill();
  await done;
  expect(world.texts()).toHaveLength(2);
  expect(world.texts()).toEqual(
    expect.arrayContaining([expect.stringContaining('/restart cc'), expect.stringContaining('paused')]),
  );
  expect(restarts()).toEqual([]);
});

test('a card that is open at the upgrade is ended in its own message', async () => {
  const world = await setUp();
  const { bot } = world.addSession();
  const { messageId, text, at } = JSON.parse(readFixture('progress/one.sent.json')).cards[`${OWNER_ID}/0`];
  while (bot.sent.at(-1)?.messageId !== messageId) {
    await fetch(
      `${world.api.url}/bot${bot.token}/sendMessage?${new URLSearchParams({ chat_id: `${OWNER_ID}`, text })}`,
    );
  }
  const count = bot.sent.length;
  const spool = join(world.stateDir, 'progress');
  restore(world, 'progress', spool, Date.now() - 10_000 - at);
  await world.tick();
  expect(bot.sent).toHaveLength(count);
  expect(bot.sent.at(-1).text).toMatch(/^⏹ Turn interrupted: the Claude session ended · 2 tools · 1 agent/);
  expect(existsSync(spool) ? readdirSync(spool) : []).toEqual([]);
});
