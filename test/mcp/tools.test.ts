import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { readAll, startMcpWorld } from './client.ts';

const world = await startMcpWorld();
const { api, bot } = world;
bot.setWebhook('https://hooks.example/secret');
const { client, use } = await world.connect({ variables: { TZ: 'Asia/Tokyo', AUTO_APPROVE: 'true' } });
await waitFor(() => bot.isPolled);
const firstAnswer = await use('get_known_chats');
afterAll(world.close);
beforeEach(() => {
  api.clearFailures();
  api.sent.length = 0;
});

async function write(chatId, ...texts) {
  for (const text of texts) bot.pushMessage(text, { chatId, date: 1_800_000_000 });
  await waitFor(() => bot.pending === 0);
}

test('offers five tools, and tells once of the deleted webhook', async () => {
  const { tools } = await client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ['get_known_chats', true],
    ['get_recent_messages', true],
    ['search_messages', true],
    ['get_chat_info', true],
    ['send_message', false],
  ]);
  expect(tools[4].inputSchema).toMatchObject({
    properties: { chat_id: { type: 'string' }, text: { type: 'string' } },
    required: ['chat_id', 'text'],
  });
  expect(firstAnswer.text).toContain('No chats yet');
  expect(firstAnswer.notes).toContain('had a webhook');
  expect((await use('get_known_chats')).notes).toBe('');
});

test('lists, reads and searches', async () => {
  await write(11, 'Hello there', 'second\nline');
  await write(-12, 'hello group');
  expect((await use('get_known_chats')).text).toContain(
    'Tester (11): private, 2 messages, last at 2027-01-15 17:00:00',
  );
  expect((await use('get_recent_messages', { chat_id: '11' })).text.split('\n')).toEqual([
    '[2027-01-15 17:00:00] Tester (11): Hello there',
    '[2027-01-15 17:00:00] Tester (11): second ⏎ line',
  ]);
  expect((await use('search_messages', { query: 'HELLO' })).text.split('\n')).toEqual([
    'In Tester (11):',
    '[2027-01-15 17:00:00] Tester (11): Hello there',
    'In Test group (-12):',
    `[2027-01-15 17:00:00] Tester (${OWNER_ID}): hello group`,
  ]);
  expect((await use('search_messages', { query: 'hello', chat_id: 11 })).text).not.toContain('group');
  expect((await use('get_known_chats', { limit: 1 })).notes).toContain('skip=1');
});

test('pages back without a gap, also when the size of an answer sets the page', async () => {
  const texts = Array.from({ length: 40 }, (_, number) => `${number} ${'字'.repeat(4000)}`);
  await write(13, ...texts);
  expect(Buffer.byteLength((await use('get_recent_messages', { chat_id: 13 })).text)).toBeLessThan(60_000);
  expect(await readAll(use, 13)).toEqual(texts);
  expect(await readAll(use, 13, 3)).toEqual(texts);
});

test('looks up a chat that is not recorded, and follows a migration', async () => {
  api.addChat({ id: -1_001_000_000_014, title: 'New\nMembers: 1', memberCount: 42 });
  api.addChat({ id: -14, migratedTo: -1_001_000_000_014 });
  expect((await use('get_chat_info', { chat_id: -14 })).text.split('\n')).toEqual([
    'Chat: New Members 1 (-1001000000014)',
    'Type: supergroup',
    'Members: 42',
    'Former ID: -14',
  ]);
  expect((await use('send_message', { chat_id: -14, text: 'hi' })).text).toBe('Sent to chat -1001000000014.');
});

test.each([
  ['get_recent_messages', { chat_id: 999 }, 'Nothing is recorded for chat 999'],
  ['get_recent_messages', { chat_id: 'Family' }, 'chat_id must be'],
  ['get_recent_messages', { chat_id: 11, limit: -1 }, 'limit'],
  ['search_messages', { query: ' ' }, 'query is empty'],
  ['get_chat_info', { chat_id: 999 }, 'chat not found. A bot knows only'],
  ['send_message', { chat_id: OWNER_ID, text: ' \n' }, 'text is empty'],
  ['send_message', { chat_id: 999, text: 'hi' }, 'Not sent. Telegram answered 400'],
])('%s with %j is a readable error', async (tool, args, part) => {
  expect(await use(tool, args)).toMatchObject({ isError: true, text: expect.stringContaining(part) });
});

test('splits long text, waits out a 429, and records what it sent', async () => {
  api.addChat({ id: 15 });
  api.fail({ with: 429, method: 'sendMessage', retryAfter: 1, times: 1 });
  const text = `<b>*${'😀'.repeat(5000)}`;
  expect((await use('send_message', { chat_id: 15, text })).text).toBe('Sent to chat 15, as 3 messages.');
  expect(api.sent.map((message) => message.text).join('')).toBe(text);
  expect((await readAll(use, 15)).join('')).toBe(text);
});

test('does not repeat a message whose answer was lost', async () => {
  api.fail({ with: 'reset', method: 'sendMessage', afterEffect: true });
  const result = await use('send_message', { chat_id: OWNER_ID, text: 'once' });
  expect(result).toMatchObject({ isError: true, text: expect.stringContaining('may or may not have arrived') });
  expect(api.sent).toHaveLength(1);
});

describe.each([['legacy'], [{ pin: '2026-07-28' }]])('confirmation under protocol %j', (negotiation) => {
  const message = { chat_id: OWNER_ID, text: 'Is this right?' };
  const asked = [];
  let reply: object;
  let asking: Awaited<ReturnType<typeof world.connect>>;
  beforeAll(async () => {
    const answer = (question) => {
      asked.push({ question: question.message, sentBefore: api.sent.length });
      return reply;
    };
    asking = await world.connect({ answer, negotiation });
  });

  test('sends once, after a person has seen the chat and the text', async () => {
    reply = { action: 'accept', content: { confirm: true } };
    expect(await asking.use('send_message', message)).toMatchObject({ isError: false });
    expect(asked).toEqual([
      { question: `Send this to the Telegram user Tester (${OWNER_ID})?\n\nIs this right?`, sentBefore: 0 },
    ]);
    expect(api.sent.map(({ text }) => text)).toEqual([message.text]);
  });

  test.each([{ action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: { confirm: false } }])(
    'sends nothing after %j',
    async (refusal) => {
      reply = refusal;
      expect(await asking.use('send_message', message)).toMatchObject({
        isError: true,
        text: expect.stringContaining('did not confirm'),
      });
      expect(api.sent).toEqual([]);
    },
  );

  test('tells a client that cannot ask how to proceed', async () => {
    const result = await (await world.connect({ negotiation })).use('send_message', message);
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining('AUTO_APPROVE=true') });
    expect(api.sent).toEqual([]);
  });
});
