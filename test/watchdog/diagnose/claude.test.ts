import { appendFileSync, readFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitFor } from '../../support/wait.ts';
import { setUp } from '../../support/watchdog.ts';
import { signal } from '../../support/world.ts';

test('each API error is named, none is restarted, and an answer ends it', async () => {
  const world = await setUp();
  const kinds = ['login', 'rateLimit', 'contextFull', 'overloaded'];
  const sessions = await Promise.all(
    kinds.map((kind, at) => world.startSession(`s${at}`, { env: { ANTHROPIC_API_KEY: `made-up-${kind}` } })),
  );
  const restarts = world.useScript();
  for (const [at, { transcript }] of sessions.entries()) {
    transcript.prompt('my private words');
    transcript.apiError(kinds[at]);
  }
  await world.tick(2, { WATCHDOG_ACTION: 'heal' });
  for (const { transcript } of sessions) {
    transcript.channelPrompt('my private words');
    transcript.answer('No response requested.', { message: { model: '<synthetic>' } });
    transcript.answer('from a subagent', { isSidechain: true });
  }
  expect(await world.states()).toBe('LOGIN_EXPIRED USAGE_LIMIT CONTEXT_FULL API_ERROR');
  for (const { transcript } of sessions) transcript.answer();
  expect(await world.tick()).not.toContain('private');
  expect(world.texts().map((text) => text.match(/🔴|✅/gu).join(''))).toEqual(['🔴🔴🔴🔴', '✅✅✅✅']);
  expect([world.texts().join() + readFileSync(world.stateFile), restarts()]).toEqual([
    expect.not.stringContaining('private'),
    [],
  ]);
});

test('an error is found in 1 GB, behind a huge line and a half-written one, and outlasts a restart and a reboot', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const { path } = cc.transcript;
  cc.transcript.answer();
  truncateSync(path, 2 ** 30);
  appendFileSync(path, '\n');
  cc.transcript.apiError('login');
  cc.transcript.prompt('x'.repeat(10e6));
  appendFileSync(path, '{"type":"assistant","mess');
  await world.tick(2);
  await signal(cc.claude.pid, 'SIGTERM');
  await cc.start({ args: ['--channels', 'plugin:telegram@x', '--resume', cc.claude.sessionId] });
  world.editState(({ clock }) => Object.assign(clock, { bootId: 'earlier' }));
  await world.tick();
  expect([await world.states(), world.told()]).toEqual(['LOGIN_EXPIRED', ['🔴 [cc] LOGIN_EXPIRED']]);
});

test('a server that Claude has lost is reconnected once, and that ends the incident', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true });
  const heal = { WATCHDOG_ACTION: 'heal' };
  world.useScript();
  cc.transcript.channelPrompt();
  cc.transcript.replyToolGone();
  await world.tick(2, heal);
  await cc.waitUntilPolling();
  await world.tick(2, heal);
  expect(cc.submitted).toEqual(['/mcp reconnect plugin:telegram:telegram']);
  expect(world.texts()).toEqual([
    expect.stringContaining('SERVER_LOST'),
    expect.stringMatching(/MCP recovered.*cut off before it replied/s),
  ]);
});

test('a message that waited through an outage and never reached Claude is quoted back', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  cc.transcript.channelPrompt('Hello', { id: 900 });
  cc.transcript.toolUse();
  await world.tick();
  await signal(cc.claude.pid, 'SIGKILL');
  await waitFor(() => !cc.bot.isPolled);
  const { message } = cc.bot.pushMessage('deploy it');
  await world.tick(2);
  expect(cc.bot.pending).toBe(1);
  await cc.start();
  await waitFor(() => cc.bot.pending === 0);
  await world.tick();
  world.pass(6000);
  await world.tick();
  expect(world.api.sent.filter(({ replyTo }) => replyTo)).toMatchObject([
    { text: expect.stringContaining('Claude did not get this'), replyTo: message.message_id },
  ]);
  expect(readFileSync(world.stateFile, 'utf8')).not.toContain('deploy');
});

test('a skipped channel is told for that claude only, until a later connection is not skipped', async () => {
  const world = await setUp();
  const cwd = join(world.home, 'project');
  const [cc] = await Promise.all([
    world.startSession('cc', { cwd, channelSkipped: true }),
    world.startSession('cc2', { cwd }),
  ]);
  expect(await world.states()).toBe('CHANNEL_OFF HEALTHY');
  cc.appendMcpLog('Starting connection with timeout of 30000ms');
  expect(await world.states()).toBe('HEALTHY HEALTHY');
});

test('a lost access.json is told to the owner that it held', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const file = join(cc.dir, 'access.json');
  await world.tick();
  renameSync(file, `${file}.corrupt-${Date.now()}`);
  writeFileSync(file, '{"allowFrom":["5"]}');
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] ACCESS_LOST']);
});

test('files that are not understood disable only their own checks', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  for (const file of [cc.claude.registry, cc.claude.mcpLog]) writeFileSync(file, '[1,\n');
  expect(await world.states()).toBe('HEALTHY');
  await signal(cc.pollerPid, 'SIGKILL');
  expect(await world.states()).toBe('PLUGIN_DEAD');
});
