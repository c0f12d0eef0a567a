import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:tls';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { type Bot, type BotApi, type Json, OWNER_ID, startBotApi } from './bot-api.ts';
import { waitFor } from './wait.ts';

let api: BotApi;
let bot: Bot;
beforeEach(async () => {
  api = await startBotApi();
  bot = api.addBot();
});
afterEach(() => api.close());

async function call(method: string, args = {}, token = bot.token): Promise<Json> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(args) };
  return (await (await fetch(`${api.url}/bot${token}/${method}`, request)).json()) as Json;
}
const send = (args: Json) => call('sendMessage', { chat_id: OWNER_ID, text: 'hello', ...args });

test('refuses unknown and revoked tokens', async () => {
  expect((await call('getMe', {}, '1:unknown')).error_code).toBe(401);
  expect((await call('GETME')).result.id).toBe(bot.id);
  bot.revoke();
  expect((await call('getMe')).error_code).toBe(401);
});

test('takes query and form arguments', async () => {
  const body = new URLSearchParams({ text: 'a & b' });
  await fetch(`${api.url}/bot${bot.token}/sendMessage?chat_id=${OWNER_ID}`, { method: 'POST', body });
  expect(api.sent).toMatchObject([{ chatId: OWNER_ID, text: 'a & b' }]);
});

test('keeps an update pending until a higher offset confirms it', async () => {
  const poll = call('getUpdates', { timeout: 30 });
  await waitFor(() => bot.isPolled);
  const { update_id } = bot.pushMessage('hi');
  expect((await poll).result).toMatchObject([{ update_id, message: { text: 'hi' } }]);
  expect((await call('getWebhookInfo')).result.pending_update_count).toBe(1);
  expect((await call('getUpdates', { offset: update_id + 1 })).result).toEqual([]);
  expect(bot.pending).toBe(0);
});

test('evicts the older poll, and holds a repeated 409 for 3 s', async () => {
  const first = call('getUpdates', { timeout: 30 });
  await waitFor(() => bot.isPolled);
  const second = call('getUpdates', { timeout: 30 });
  expect((await first).description).toContain('terminated by other getUpdates');
  const evictedAt = Date.now();
  bot.setWebhook('https://example.invalid/hook');
  expect((await second).description).toContain('terminated by setWebhook');
  expect(Date.now() - evictedAt).toBeGreaterThan(2900);
});

test.each([
  [{ text: '😀'.repeat(4097) }, 'message is too long'],
  [{ text: ' ' }, 'text must be non-empty'],
  [{ text: 'a < b', parse_mode: 'HTML' }, 'Unsupported start tag'],
  [{ text: '<b>a', parse_mode: 'HTML' }, "Can't find end tag"],
  [{ text: 'snake_case', parse_mode: 'Markdown' }, 'byte offset 5'],
  [{ text: 'Done.', parse_mode: 'MarkdownV2' }, "Character '.' is reserved"],
  [{ chat_id: 5 }, 'chat not found'],
  [{ message_thread_id: 9 }, 'message thread not found'],
  [{ reply_parameters: { message_id: 9 } }, 'message to be replied not found'],
])('refuses a bad message (%#)', async (args, description) => {
  expect((await send(args)).description).toContain(description);
  expect(api.sent).toEqual([]);
});

test.each([
  ['HTML', '<b>a</b> &lt;b&gt;'],
  ['Markdown', '*a* `<b>`'],
  ['MarkdownV2', '*[a](http://x.y)* <b\\>'],
])('strips %s', async (parse_mode, text) => {
  expect((await send({ text, parse_mode })).result.text).toBe('a <b>');
});

test('records edits and refuses one that changes nothing', async () => {
  const edit = { chat_id: OWNER_ID, message_id: (await send({})).result.message_id, text: 'bye' };
  await call('editMessageText', edit);
  expect((await call('editMessageText', edit)).description).toContain('not modified');
  expect(api.sent[0]?.versions).toEqual(['hello', 'bye']);
});

test('names the successor of a migrated group', async () => {
  api.addChat({ id: -5, migratedTo: -1_000_000_000_005 });
  const { parameters } = await send({ chat_id: -5 });
  expect((await send({ chat_id: parameters.migrate_to_chat_id })).ok).toBe(true);
});

test('fails as often as told, a parked poll included', async () => {
  const poll = call('getUpdates', { timeout: 30 });
  await waitFor(() => bot.isPolled);
  api.fail({ with: 429, retryAfter: 7, times: 2 });
  expect((await poll).parameters.retry_after).toBe(7);
  expect([(await send({})).ok, (await send({})).ok]).toEqual([false, true]);
});

test('comes back on the same port with its queue', async () => {
  bot.pushMessage('kept');
  await api.goDown();
  await expect(call('getMe')).rejects.toThrow();
  await api.comeBack();
  expect((await call('getUpdates')).result).toHaveLength(1);
});

test('shows a backlog to a call with no offset, and confirms none of it', async () => {
  const ids = ['a', 'b'].map((text) => bot.pushMessage(text).update_id);
  expect((await call('getUpdates', { timeout: 0 })).result.map(({ update_id }: Json) => update_id)).toEqual(ids);
  expect(bot.pending).toBe(2);
});

test('quotes a message until it is deleted', async () => {
  const { message_id } = bot.pushMessage('a code').message;
  const reply_parameters = { message_id, allow_sending_without_reply: true };
  await send({ reply_parameters });
  await call('deleteMessage', { chat_id: OWNER_ID, message_id });
  await send({ reply_parameters });
  expect(api.sent.map(({ replyTo }) => replyTo)).toEqual([message_id, undefined]);
});

test('delivers a message whose answer is late, or is a 504 page', async () => {
  api.fail({ with: 'late', delayMs: 300, times: 1 });
  const { ok } = await send({});
  expect([ok, Date.now() - (api.sent[0]?.at ?? 0) > 290]).toEqual([true, true]);
  api.fail({ with: 504, afterEffect: true });
  await expect(send({})).rejects.toThrow('JSON');
  expect(api.sent).toHaveLength(2);
});

test.each([{ idleCloseMs: 50 }, { requestsPerConnection: 1 }])(
  'sends a session ticket after the first request, and closes the connection (%o)',
  async (options) => {
    const port = await api.listen({ tls: true, roundTripMs: 20, ...options });
    const socket = connect({ port, host: '127.0.0.1', ca: readFileSync(api.env.NODE_EXTRA_CA_CERTS ?? '') });
    const events = new Set<string>();
    for (const name of ['secureConnect', 'session', 'data']) socket.on(name, () => events.add(name));
    socket.write(`GET /bot${bot.token}/getMe HTTP/1.1\r\nhost: x\r\n\r\n`);
    await once(socket, 'end');
    expect([...events]).toEqual(['secureConnect', 'session', 'data']);
  },
);
