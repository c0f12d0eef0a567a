import { appendFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE, setUp } from '../../support/watchdog.ts';
import { signal } from '../../support/world.ts';

test('each API error is named, none is restarted, and an answer ends it', async () => {
  const world = await setUp();
  const kinds = ['login', 'rateLimit', 'contextFull', 'overloaded'];
  const sessions = await Promise.all(
    kinds.map((_, at) => world.startSession(`s${at}`, { cwd: join(world.home, 'one') })),
  );
  const restarts = world.useScript();
  for (const [at, { transcript }] of sessions.entries()) {
    transcript.prompt('my private words');
    transcript.apiError(kinds[at]);
  }
  await world.tick(2, { WATCHDOG_ACTION: 'heal' });
  for (const { transcript } of sessions) {
    transcript.prompt('my private words');
    transcript.answer('No response requested.', { message: { model: '<synthetic>' } });
    transcript.answer('from a subagent', { isSidechain: true });
  }
  expect(await world.states()).toBe('LOGIN_EXPIRED USAGE_LIMIT CONTEXT_FULL API_ERROR');
  for (const { transcript } of sessions) transcript.answer();
  expect(await world.tick()).not.toContain('private');
  expect(world.texts().map((text) => text.match(/🔴|✅/gu).join(''))).toEqual(['🔴🔴🔴🔴', '✅✅✅✅']);
  expect([world.texts().join().includes('private'), restarts()]).toEqual([false, []]);
});

test('an error is found in 1 GB, behind a huge line and a half-written one, but not after a restart', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const { path } = cc.transcript;
  cc.transcript.answer();
  truncateSync(path, 2 ** 30);
  appendFileSync(path, '\n');
  cc.transcript.apiError('login');
  cc.transcript.prompt('x'.repeat(10e6));
  appendFileSync(path, '{"type":"assistant","mess');
  await world.tick();
  expect(await world.states()).toBe('LOGIN_EXPIRED');
  await signal(cc.claude.pid, 'SIGTERM');
  await cc.start({ args: ['--channels', 'plugin:telegram@x', '--resume', cc.claude.sessionId] });
  expect(await world.states()).toBe('HEALTHY');
});

test('a usage limit gives its reset time, and says when that has passed', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  cc.transcript.apiError('rateLimit', {
    text: `Claude AI usage limit reached|${Math.round(Date.now() / 1000) + 3600}`,
  });
  await world.tick(2);
  world.editState(({ memory }) => Object.assign(memory.sessions.cc.conversation.error, { resetsWall: Date.now() }));
  await world.tick(2);
  expect(world.texts()).toEqual([
    expect.stringMatching(/USAGE_LIMIT.*resets at .*\d\d:\d\d/s),
    expect.stringContaining('you can write again'),
  ]);
});

test('a short prompt and a long turn are silent; a long wait and ignored input are not', async () => {
  const world = await setUp();
  const [cc, cc2] = await Promise.all([world.startSession('cc'), world.startSession('cc2')]);
  cc.setStatus('waiting');
  cc2.setStatus('busy', { at: Date.now() - 90 * MINUTE, startedAt: Date.now() - 99 * MINUTE });
  for (const operation of ['enqueue', 'remove', 'enqueue'])
    cc2.transcript.queue(operation, { at: Date.now() - 80 * MINUTE });
  expect(await world.tick(2)).toBe('');
  cc2.setStatus('idle');
  world.pass(60 * MINUTE, ['wall']);
  expect(await world.tick()).toBe('');
  world.pass(5 * MINUTE);
  expect(await world.states()).toBe('NEEDS_INPUT INPUT_IGNORED');
  cc2.transcript.queue('dequeue');
  expect(await world.states({ WATCHDOG_DISABLE: 'needs_input' })).toBe('HEALTHY HEALTHY');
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

test('NO_REPLY is off by default, and is only for a private message that got nothing', async () => {
  const world = await setUp();
  const sessions = await Promise.all(['a', 'b', 'c'].map((name) => world.startSession(name)));
  const [a, b, c] = sessions.map(({ transcript }) => transcript);
  a.channelPrompt();
  b.channelPrompt();
  b.toolUse('mcp__plugin_telegram_telegram__react');
  c.channelPrompt('<channel source="telegram" chat_id="7">', { chatId: -100 });
  for (const transcript of [a, b, c]) {
    transcript.answer();
    transcript.turnEnd();
  }
  expect(await world.states()).toBe('HEALTHY HEALTHY HEALTHY');
  expect(await world.states({ WATCHDOG_ENABLE: 'NO_REPLY' })).toBe('NO_REPLY HEALTHY HEALTHY');
});

test('files that are not understood disable only their own checks', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  for (const file of [cc.claude.registry, cc.claude.mcpLog]) writeFileSync(file, '[1,\n');
  expect(await world.states()).toBe('HEALTHY');
  await signal(cc.pollerPid, 'SIGKILL');
  expect(await world.states()).toBe('PLUGIN_DEAD');
});
