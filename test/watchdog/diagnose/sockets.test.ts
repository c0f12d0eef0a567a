import { once } from 'node:events';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../support/wait.ts';
import { MINUTE, setUp } from '../../support/watchdog.ts';
import { isAlive, signal } from '../../support/world.ts';

function writeOld(path, minutes) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, 'x');
  utimesSync(path, new Date(), new Date(Date.now() - minutes * MINUTE));
}

/** A TCP relay to the Bot API, which can also trickle bytes of its own as a long download does. */
async function relay(api) {
  const clients = [];
  const server = createServer((client) => {
    const upstream = connect(api.port, '127.0.0.1');
    clients.push(client);
    for (const end of [client, upstream]) end.on('error', () => {});
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, clients };
}

test('long idle, an old photo, an old last_sid, a proxy and a clock step are no fault, and cost no request', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { apiUrl: (await relay(world.api)).url });
  writeOld(join(cc.dir, 'inbox/photo.jpg'), 9000);
  writeOld(join(cc.dir, 'last_sid'), 9000);
  expect(await world.tick(2)).toBe('');
  world.pass(600 * MINUTE, ['wall']);
  expect(await world.tick(2)).toBe('');
  expect(world.api.callsTo('getWebhookInfo')).toHaveLength(1);
  world.pass(600 * MINUTE);
  expect(await world.tick(2)).toBe('');
  expect([world.api.callsTo('getWebhookInfo').length, world.told()]).toEqual([2, []]);
});

test('a patched plugin is judged by its last_sid, and by its queue folder where one is configured', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { neverPolls: true });
  writeOld(join(cc.dir, 'last_sid'), 20);
  expect(await world.states()).toBe('HEALTHY');
  expect(await world.states({ MCP_STALE_THRESHOLD: '10m' })).toBe('MCP_STALE');
  writeOld(join(cc.dir, 'inbox/message.json'), 6);
  expect(await world.states({ WATCHDOG_QUEUE_DIR: 'inbox' })).toBe('STUCK_INBOX');
  writeOld(join(cc.dir, 'last_sid'), 31);
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] MCP_STALE']);
});

test('a hung poll is stale, then stuck once a message waits', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  world.env.WATCHDOG_POLL_SILENCE = '1';
  world.api.fail({ with: 'hang', method: 'getUpdates' });
  await sleep(1100);
  await world.tick(2);
  cc.bot.pushMessage('hello');
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] MCP_STALE', '🔴 [cc] STUCK_INBOX']);
});

test('a stopped poller with a message waiting is stuck at once', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  await signal(cc.pollerPid, 'SIGSTOP');
  cc.bot.pushMessage('hello');
  await world.tick(2);
  expect(world.texts()).toEqual([expect.stringMatching(/STUCK_INBOX.*1 message .*stopped/s)]);
});

test('a 429 with a two-minute wait is silent', async () => {
  const world = await setUp({ api: { latencyMs: 30 } });
  const cc = await world.startSession();
  world.api.fail({ with: 429, retryAfter: 120, method: 'getUpdates' });
  await waitFor(() => world.api.calls.some(({ outcome }) => outcome === 429));
  cc.bot.pushMessage('hello');
  expect([await world.tick(3), world.told()]).toEqual(['', []]);
});

test('a large download is silent', async () => {
  const world = await setUp();
  const { url, clients } = await relay(world.api);
  const cc = await world.startSession('cc', { apiUrl: url });
  world.api.fail({ with: 'hang', method: 'getUpdates' });
  cc.bot.pushMessage('a photo');
  const started = new Set();
  const trickle = setInterval(() => {
    for (const client of clients) {
      client.write(started.has(client) ? Buffer.alloc(8000) : 'HTTP/1.1 200 OK\r\ncontent-length: 999999999\r\n\r\n');
      started.add(client);
    }
  }, 20);
  onTestFinished(() => clearInterval(trickle));
  await sleep(2100);
  expect([await world.tick(3, { WATCHDOG_POLL_SILENCE: '2' }), world.told()]).toEqual(['', []]);
});

test('a Telegram outage blames no session, then or just after', async () => {
  const world = await setUp();
  await world.startSession();
  const restarts = world.useScript();
  world.env.WATCHDOG_ACTION = 'restart';
  await world.tick();
  await world.api.goDown();
  await world.tick();
  world.pass(7 * MINUTE);
  await world.tick();
  expect(await world.status()).toMatchObject({ sessions: [{ state: 'UNKNOWN' }], host: [{ state: 'TELEGRAM_DOWN' }] });
  await world.api.comeBack();
  await world.tick(2);
  expect([world.told(), restarts()]).toEqual([[], []]);
});

test('a rejected token is told through another bot, and a webhook by name', async () => {
  const world = await setUp();
  const [cc, cc2] = await Promise.all([world.startSession('cc'), world.startSession('cc2', { neverPolls: true })]);
  cc.bot.revoke();
  cc2.bot.setWebhook('https://example.org/secret');
  await world.tick(2);
  expect(cc2.bot.sent.map(({ text }) => text)).toEqual([
    expect.stringMatching(/cc. TOKEN_REJECTED.*cc2. WEBHOOK_SET/s),
  ]);
  expect(world.texts()[0]).not.toContain('secret');
  await world.api.goDown();
  expect(await world.states()).toBe('UNKNOWN UNKNOWN');
});

test('two sessions on one token conflict', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc');
  await world.startSession('cc2', { bot: cc.bot });
  expect(await world.states()).toBe('POLLER_CONFLICT POLLER_CONFLICT');
});

const NGINX = { tls: true, roundTripMs: 20, requestsPerConnection: 100 };

async function setUpTls(api) {
  const world = await setUp({ api });
  Object.assign(world.env, world.api.env);
  return world;
}

test('a 409 loop is a conflict, also after its connections are replaced, and a burst of messages is not', async () => {
  const world = await setUpTls({ ...NGINX, requestsPerConnection: Infinity });
  const [cc, cc2] = await Promise.all([world.startSession('cc'), world.startSession('cc2', { channelSkipped: true })]);
  // On a busy machine, cc2's claude may not yet have read the latest message of the burst.
  world.env.WATCHDOG_DISABLE += ' CHANNEL_OFF CLAUDE_FROZEN';
  const laps = (count) => {
    const target = world.api.callsTo('deleteWebhook').length + count;
    return waitFor(() => world.api.callsTo('deleteWebhook').length >= target);
  };
  world.api.fail({ with: 409, method: 'getUpdates', token: cc.bot.token });
  const burst = setInterval(() => cc2.bot.pushMessage('ok'), 100);
  onTestFinished(() => clearInterval(burst));
  await waitFor(async () => (await world.tick()).includes('POLLER_CONFLICT confirmed'));
  world.api.dropConnections();
  await laps(2);
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] POLLER_CONFLICT']);
}, 45_000);

test('a poller whose connections are never reused is healthy', async () => {
  const world = await setUpTls({ ...NGINX, requestsPerConnection: 1 });
  await world.startSession();
  await world.tick();
  world.pass(7 * MINUTE);
  expect([await world.tick(2), await world.states()]).toEqual(['', 'HEALTHY']);
});

test('a token revoked during a poll is told at the next two ticks, however fast the refusals come', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  world.env.WATCHDOG_BOT_TOKEN = world.api.addBot().token;
  await world.tick();
  cc.bot.revoke();
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] TOKEN_REJECTED']);
});

test('a new poller that never polls is no recovery', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true });
  await world.tick();
  await signal(cc.pollerPid, 'SIGKILL');
  await world.tick(2);
  cc.configure({ neverPolls: true });
  await cc.sendKeys('/mcp reconnect plugin:telegram:telegram', 'Enter');
  await waitFor(async () => (await world.states()) === 'STARTING' && isAlive(cc.pollerPid));
  await world.tick();
  expect(world.told()).toEqual(['🔴 [cc] PLUGIN_DEAD']);
});

test('a Telegram that hangs is asked once, briefly, before a repair', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const restarts = world.useScript();
  world.env.WATCHDOG_ACTION = 'restart';
  await world.tick();
  world.api.fail({ with: 'hang', method: 'getWebhookInfo' });
  await signal(cc.pollerPid, 'SIGKILL');
  expect(await world.tick(2)).toContain('no answer in 1 s');
  expect([world.api.callsTo('getWebhookInfo').length, restarts().length]).toEqual([2, 1]);
});
