import { chownSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test as plainTest } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { addEvent, spoolDir } from '../../src/progress/spool.ts';
import { closeAbandonedCards } from '../../src/progress/sweep.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { runCli } from '../support/cli.ts';
import { waitFor } from '../support/wait.ts';
import * as on from './payloads.ts';
import { GROUP_ID, startSession } from './session.ts';

/** These mostly wait, so they run side by side. */
function test(name: string, body: (session: Awaited<ReturnType<typeof startSession>>) => Promise<void>) {
  plainTest.concurrent(name, { timeout: 60_000 }, async () => {
    const session = await startSession();
    await body(session).finally(session.close);
  });
}
const hello = on.prompt(on.tagged(OWNER_ID, 'SECRET question'));
const read = on.pre('r', 'Read', { file_path: '/SECRET/config.ts' });
const gaps = ({ calls }) => calls.slice(1).map(({ at }, index) => at - calls[index].at);
const sweep = ({ env }) => closeAbandonedCards(loadSettings({ ...env }), 10_000);

test('the clock moves with no event, and the card ends when claude is killed', async (session) => {
  await session.hook(hello, on.agentCall('c', 'Copy Agent'));
  await waitFor(() => /👤 Copy Agent · 0:[1-5]\d/.test(session.api.sent[0].text), 40_000);
  expect(session.api.calls.length).toBeLessThanOrEqual(3);
  session.claude.kill('SIGKILL');
  await session.shows('interrupted');
  await session.isTidy();
});

test('one silent card follows a burst of hooks, and nothing is left', async (session) => {
  const { api, bot } = session;
  await session.hook(hello);
  const burst = [read, on.post(read, 'SECRET'), hello, on.pre('b', 'Bash', { command: 'SECRET' })];
  await Promise.all(burst.map((each) => session.hook(each)));
  await session.shows('#2');
  expect(session.stored()).toContain('config.ts');
  expect(session.stored()).not.toMatch(new RegExp(`SECRET|${bot.token}`));
  await session.hook(on.stop());
  await session.isTidy();
  expect(api.sent).toMatchObject([{ token: bot.token, chatId: OWNER_ID, args: { disable_notification: true } }]);
  expect(api.sent[0].text).toContain('Done · 2 tools');
  expect(Math.min(...gaps(api))).toBeGreaterThanOrEqual(1000);
});

test('a group gets it in its topic, slowly, and no detail is stored', async (session) => {
  await session.hook(on.prompt(on.tagged(GROUP_ID, 'hi', ' message_thread_id="9"')));
  await session.shows('Thinking');
  await session.hook(read);
  await session.shows('📖 Read');
  expect(session.stored()).not.toContain('config.ts');
  expect(session.api.sent[0].threadId).toBe(9);
  expect(Math.min(...gaps(session.api))).toBeGreaterThanOrEqual(3000);
});

test('obeys 429, outlives a lost answer, and takes "not modified" as shown', async (session) => {
  const { api } = session;
  api.fail({ with: 429, retryAfter: 2, times: 1 });
  api.fail({ with: 'reset', method: 'editMessageText', afterEffect: true, times: 1 });
  await session.hook(hello);
  await session.shows('Thinking');
  await session.hook(on.stop());
  await session.isTidy();
  expect(api.calls.map(({ outcome }) => outcome)).toEqual([429, 200, 'reset', 400]);
  expect(gaps(api)[0]).toBeGreaterThanOrEqual(2000);
});

test('a send that may have arrived is repeated once, and no more', async (session) => {
  session.api.fail({ with: 504, method: 'sendMessage', afterEffect: true });
  await session.hook(hello);
  await waitFor(() => session.api.sent.length === 2);
  await session.hook(on.stop());
  await session.isTidy();
  expect(session.api.sent).toHaveLength(2);
});

test('a message that comes long into the terminal’s turn sees none of its details', async (session) => {
  const dir = spoolDir(session.stateDir);
  for (const at of [Date.now() - 600_000, Date.now() - 300_000]) {
    addEvent(dir, 'one', { kind: 'tool-start', callId: `${at}`, tool: 'Bash', at, turn: 'p1' });
    addEvent(dir, 'ended', { kind: 'stop', outcome: { kind: 'done' }, at });
  }
  await sweep(session);
  expect(session.files()).toHaveLength(1);
  await session.hook(hello, read);
  await session.shows('📖 Read');
  expect(session.api.sent[0].versions.join()).not.toContain('config.ts');
});

test('a typo in the configuration costs no card', async (session) => {
  const { WATCHDOG_STATE_DIR, ...env } = session.env;
  session.write('.config/mcp-watchdog/config.toml', `state_dir = "${WATCHDOG_STATE_DIR}"\nremind_evry = "2h"\n`);
  await runCli(['hook'], { env, stdin: JSON.stringify(hello) });
  expect(await session.shows('Thinking')).toBe(true);
});

plainTest.runIf(process.geteuid() === 0)('root leaves nothing in a user’s folders', async ({ onTestFinished }) => {
  const session = await startSession();
  onTestFinished(session.close);
  const { home, stateDir, env, api } = session;
  chownSync(home, 1234, 1234);
  await session.hook(hello);
  const mcp = await runCli(['mcp'], { env: { ...env, TELEGRAM_BOT_TOKEN: api.addBot().token } });
  expect([mcp.stderr, existsSync(stateDir)]).toEqual([expect.stringContaining('belongs to another user'), false]);

  const name = `one.${Date.now()}.1.v1.private`;
  const origin = { chatId: `${OWNER_ID}`, botId: `${session.bot.id}`, channelDir: env.TELEGRAM_STATE_DIR };
  mkdirSync(spoolDir(stateDir), { recursive: true });
  session.write(join('state/progress', name), JSON.stringify({ kind: 'prompt', origin, at: Date.now() }));
  chownSync(spoolDir(stateDir), 1234, 1234);
  await sweep(session);
  expect([readdirSync(spoolDir(stateDir)), api.calls]).toEqual([[name], []]);
});

test('the hook reads a large payload, and ignores one over 64 MiB', async (session) => {
  await session.hook(on.post(read, 'x'.repeat(2e6)));
  expect(session.files()).toHaveLength(1);
  await session.hook(on.post(read, 'x'.repeat(2 ** 26)));
  expect(session.files()).toHaveLength(1);
});

test('a deleted card stays deleted', async (session) => {
  await session.hook(hello);
  await session.shows('Thinking');
  session.api.sent[0].deleted = true;
  await session.hook(read);
  await waitFor(() => session.api.calls.length === 2);
  await session.hook(on.stop());
  await session.isTidy();
  expect(session.api.calls).toHaveLength(2);
});

test('the next hook replaces a killed writer, and an idle claude ends the card', async (session) => {
  await session.hook(hello);
  await waitFor(() => session.files().includes('one.sent.json'));
  await session.killWriters();
  await session.hook(read);
  await session.shows('config.ts');
  session.setStatus('idle');
  await session.shows('interrupted');
  await session.isTidy();
  expect(session.api.sent).toHaveLength(1);
});

test('a tick closes a card left behind, and no other', async (session) => {
  await session.hook(hello);
  await waitFor(() => session.files().includes('one.sent.json'));
  await sweep(session);
  await session.killWriters();
  session.setStatus('busy');
  await sweep(session);
  expect(session.api.sent[0].text).toContain('Thinking');
  session.claude.kill('SIGKILL');
  await waitFor(() => session.claude.signalCode);
  await sweep(session);
  expect(session.api.sent[0].text).toContain('interrupted: the Claude session ended');
  expect(session.files()).toEqual([]);
});

test('a claude that exits straight after its answer was not interrupted', async (session) => {
  await session.hook({ ...hello, transcript_path: `${session.home}/transcript` });
  const answer = { type: 'assistant', timestamp: new Date(), message: { stop_reason: 'end_turn' } };
  session.write('transcript', `${JSON.stringify(answer)}\n{"type":"last-prompt"}\n`);
  await session.hook(on.sessionEnd());
  await session.isTidy();
  expect(session.api.sent[0].text).toContain('Done');
});

test('the terminal and a chat that is not allowed get no card', async (session) => {
  await session.hook(on.prompt(`say ${on.tagged(OWNER_ID)}`), on.prompt(on.tagged(555, on.tagged(OWNER_ID))), read);
  expect(session.writers()).toEqual([]);
  expect(session.stored()).not.toMatch(/config\.ts|chatId/);
});

test('the hook is silent and exits 0 on bad input and bad configuration', async ({ env }) => {
  const stdin = JSON.stringify(hello);
  const results = [
    await runCli(['hook'], { env, stdin: '{"session_id": ' }),
    await runCli(['hook', '--no-such', 'thing'], { env, stdin: 'null' }),
    await runCli(['hook'], { env: { ...env, WATCHDOG_ACTION: 'explode' }, stdin }),
    await runCli(['hook'], { env: { ...env, WATCHDOG_STATE_DIR: `${env.TELEGRAM_STATE_DIR}/.env` }, stdin }),
  ];
  for (const result of results) expect(result).toMatchObject({ code: 0, stdout: '', stderr: '' });
});
