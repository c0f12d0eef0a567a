import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { pack } from '../../../../src/watchdog/act/notify/pack.ts';
import { OWNER_ID } from '../../../support/bot-api.ts';
import { CLI_PATH } from '../../../support/cli.ts';
import { MINUTE, setUp } from '../../../support/watchdog.ts';

/** Sessions with no claude at all, and one bad tick behind them. */
async function withDeadSessions(names = ['cc'], config = '') {
  const world = await setUp();
  world.env.WATCHDOG_STARTUP_GRACE = '0';
  world.writeConfig(config);
  const sessions = names.map((name) => world.addSession(name));
  await world.tick();
  return { world, sessions };
}

async function startSink(answer = 'OK') {
  const sink = { requests: [], status: 200, url: '' };
  const server = createServer(async (request, response) => {
    sink.requests.push({ path: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(sink.status).end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  sink.url = `http://127.0.0.1:${server.address().port}`;
  return sink;
}

test('an alert is kept through 5xx, HTML, a reset and a 429, and then sent once', async () => {
  const { world, sessions } = await withDeadSessions();
  let journal = '';
  for (const failure of [{ with: 500 }, { with: 'html' }, { with: 'reset' }, { with: 429, retryAfter: 100 }]) {
    world.api.fail({ ...failure, method: 'sendMessage', times: 1 });
    world.pass(MINUTE);
    journal += await world.tick();
  }
  await world.tick();
  expect([world.api.callsTo('sendMessage').length, world.told(), world.hasMarker()]).toEqual([4, [], false]);
  world.pass(2 * MINUTE);
  await world.tick(2);
  expect([world.told(), world.hasMarker()]).toEqual([['🔴 [cc] CLAUDE_DEAD'], true]);
  expect(journal).not.toContain(sessions[0].bot.token.split(':')[1]);
});

async function tickEvery(world, minutes) {
  for (const wait of minutes) {
    world.pass(wait * MINUTE);
    await world.tick();
  }
}

test('a send that arrives but is answered with a 504 is repeated twice, with a growing wait, and gets its ending', async () => {
  const { world, sessions } = await withDeadSessions(
    ['cc', 'cc2', 'cc3'],
    '[sessions.cc2]\ndisable = "CLAUDE_DEAD"\n[sessions.cc3]\ndisable = "CLAUDE_DEAD"',
  );
  const heal = world.api.fail({ with: 504, method: 'sendMessage', afterEffect: true });
  await tickEvery(world, [1, 1, 1]);
  expect(world.told()).toHaveLength(2);
  await tickEvery(world, [4, 10]);
  heal();
  await sessions[0].start();
  await world.tick();
  expect(world.told()).toEqual([...Array(3).fill('🔴 [cc] CLAUDE_DEAD'), '✅ [cc] MCP']);
});

test('an outage in which no call is answered uses up no repeat', async () => {
  const { world } = await withDeadSessions();
  const heal = world.api.fail({ with: 504 });
  await tickEvery(world, [1, 5, 5, 5]);
  heal();
  await world.tick();
  expect(world.told()).toEqual(['🔴 [cc] CLAUDE_DEAD']);
});

test('the ending goes to the chat that has the alert', async () => {
  const { world, sessions } = await withDeadSessions(['cc', 'cc2'], '[sessions.cc2]\ndisable = "CLAUDE_DEAD"');
  world.api.fail({ with: 502, token: sessions[0].bot.token, method: 'sendMessage', times: 1 });
  await world.tick();
  await sessions[0].start();
  await world.tick();
  expect(sessions.map(({ bot }) => bot.sent.map(({ text }) => text.split(' ')[0]))).toEqual([[], ['🔴', '✅']]);
});

test('bad news comes first, and a recovery that was overtaken goes ahead in a message of its own', () => {
  const notices = [
    ['a', 'recovery'],
    ['b', 'recovery'],
    ['b', 'alert'],
    ['c', 'alert'],
  ].map(([subject, kind], id) => ({ id, subject, kind, text: 'x' }));
  expect(pack(notices).map((message) => message.map(({ id }) => id))).toEqual([[1], [2, 3, 0]]);
});

test('a lost message is quoted through the bot that received it', async () => {
  const world = await setUp();
  world.env.WATCHDOG_BOT_TOKEN = world.api.addBot().token;
  const cc = await world.startSession();
  const { message } = cc.bot.pushMessage('deploy');
  await world.tick();
  const replyTo = { chatId: String(OWNER_ID), id: message.message_id };
  world.editState(({ outbox }) =>
    outbox.push({ id: 99, subject: 'cc', kind: 'warning', text: 'x', quoteText: 'Lost', replyTo }),
  );
  await world.tick();
  expect(world.api.callsTo('sendMessage', cc.bot.token).map(({ args }) => args)).toMatchObject([
    { text: 'Lost', reply_parameters: { message_id: replyTo.id } },
  ]);
});

test('a new session that allows only a friend moves nobody’s alerts', async () => {
  const world = await setUp();
  for (const id of [1, 2]) world.api.addChat({ id });
  world.addSession('cc', { allowFrom: [1, 2] });
  world.addSession('work', { allowFrom: [2] });
  await world.tick();
  world.addSession('a', { allowFrom: [1] });
  world.addSession('b', { allowFrom: [1, 2] });
  await world.tick();
  for (const name of ['cc', 'b']) expect((await world.run(['test-alert', name])).stdout).toBe('Sent to chat 2.\n');
  expect(JSON.parse(readFileSync(world.stateFile, 'utf8')).owner).toBe('2');
});

test('with no HTTP client a tick fails, so that the guard tells', async () => {
  const { world } = await withDeadSessions();
  const { exitCode, stderr } = await execa(
    'bash',
    ['-c', 'ulimit -v 3000000 && exec "$0" "$1" tick', process.execPath, CLI_PATH],
    { env: world.env, extendEnv: false, reject: false },
  );
  // Where Node's WebAssembly starts within the limit, the alert is simply sent.
  expect([exitCode, world.told()], stderr).toEqual(
    stderr.includes('WebAssembly') ? [1, []] : [0, ['🔴 [cc] CLAUDE_DEAD']],
  );
  expect(stderr).not.toContain('TELEGRAM_DOWN');
});

test('a user and password in ntfy_url are sent as Basic authorization', async () => {
  const ntfy = await startSink();
  const { world } = await withDeadSessions(['cc'], `ntfy_url = "${ntfy.url.replace('//', '//me:p%40ss@')}/topic"`);
  await world.run(['test-alert']);
  expect(ntfy.requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

test('alerts follow a migrated chat, reach a topic, and outlive it', async () => {
  const config =
    'chat_id = -5\n[sessions.a]\nchat_id = -1000000000009\ntopic_id = 7\n[sessions.b]\nchat_id = -1000000000009\ntopic_id = 8';
  const { world } = await withDeadSessions(['cc', 'a', 'b'], config);
  world.api.addChat({ id: -5, migratedTo: -1000000000005 });
  world.api.addChat({ id: -1000000000009, topics: [7] });
  await world.tick();
  expect(
    world.api.sent.map(({ text, chatId, threadId }) => `${text.split(' ')[1]} ${chatId} ${threadId}`).sort(),
  ).toEqual(['[a] -1000000000009 7', '[b] -1000000000009 undefined', '[cc] -1000000000005 undefined']);
});

test('a blocked bot is replaced by another, and failures of one tick share a message', async () => {
  const { world, sessions } = await withDeadSessions(['cc', 'cc2', '<b>&*_']);
  for (const { bot } of [sessions[0], sessions[2]]) bot.blockedBy.add(OWNER_ID);
  await world.tick();
  expect(sessions[1].bot.sent.map(({ text }) => text.match(/\[.*?\]/g))).toEqual([['[cc]', '[<b>&*_]', '[cc2]']]);
});

test('a hundred alerts are packed whole into the fewest messages', async () => {
  const { world } = await withDeadSessions(Array.from({ length: 100 }, (_, at) => `s${at}`));
  await world.tick();
  expect(world.texts().join().match(/🔴/gu)).toHaveLength(100);
  expect(
    world
      .texts()
      .slice(0, -1)
      .every(({ length }) => length > 3900),
  ).toBe(true);
});

test('the owner is the id that all share, else each session’s own, and nobody else', async () => {
  const world = await setUp();
  for (const id of [1, 2, 3]) world.api.addChat({ id });
  world.addSession('cc', { allowFrom: [1, 2] });
  world.addSession('cc2', { allowFrom: [3, 2] });
  expect((await world.run(['test-alert'])).stdout).toBe('Sent to chat 2.\n');
  world.addSession('cc3', { allowFrom: [4] });
  const { code, stdout } = await world.run(['test-alert']);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/Sent to chat 1.\nSent to chat 3.\nNot sent to chat 4: .*chat not found/),
  ]);
});

test('ntfy and then a webhook take over when Telegram does not answer', async () => {
  const [ntfy, hook] = [await startSink(), await startSink()];
  const config = `ntfy_url = "${ntfy.url}/base/my-topic"\nntfy_token = "tk"\nwebhook_url = "${hook.url}/in/"`;
  const { world } = await withDeadSessions(['cc'], config);
  await world.api.goDown();
  ntfy.status = 500;
  await world.tick();
  expect(ntfy.requests[0]).toMatchObject({ path: '/base/', headers: { authorization: 'Bearer tk' } });
  expect(JSON.parse(ntfy.requests[0].body)).toMatchObject({
    topic: 'my-topic',
    message: expect.stringContaining('CLAUDE_DEAD'),
  });
  expect(JSON.parse(hook.requests[0].body).notices).toMatchObject([{ session: 'cc', fault: 'CLAUDE_DEAD' }]);
  expect(hook.requests[0].path).toBe('/in/');
  await world.api.comeBack();
  await world.tick();
  expect([world.told(), world.hasMarker(), hook.requests.length]).toEqual([[], true, 1]);
});

test.each([
  ['/uuid', ['/uuid/fail', '/uuid', '/uuid', '/uuid']],
  [
    '/api/push/t?status=up&msg=OK',
    ['/api/push/t?status=down&msg=alerts+cannot+be+delivered', ...Array(3).fill('/api/push/t?status=up&msg=OK')],
  ],
])('%s is pinged after each tick, within its rate limit', async (path, paths) => {
  const sink = await startSink();
  const { world } = await withDeadSessions();
  world.api.fail({ with: 500, method: 'sendMessage', times: 1 });
  await world.tick(5, { WATCHDOG_PING_URL: sink.url + path });
  expect(sink.requests.map((request) => request.path)).toEqual(paths);
});

test.each([{ with: 502 }, { with: 429, retryAfter: 3600 }, { with: 'reset' }])(
  'one bot that gets %j silences no other',
  async (failure) => {
    const { world, sessions } = await withDeadSessions(['cc', 'cc2']);
    world.api.fail({ ...failure, token: sessions[0].bot.token });
    await tickEvery(world, [1, 1]);
    expect(world.texts()).toEqual([expect.stringMatching(/\[cc\].*\[cc2\]/s)]);
  },
);
