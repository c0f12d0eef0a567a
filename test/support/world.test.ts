import { existsSync, readFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { waitFor } from './wait.ts';
import { createWorld, isAlive, signal, type World } from './world.ts';

let world: World;
beforeEach(async () => {
  world = await createWorld();
});
afterEach(() => world.cleanup());

const proc = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');

test('a session looks like the real process tree and passes messages on', async () => {
  const session = await world.startSession();
  const { claude, wrapperPid, pollerPid } = session;
  expect([claude.pid, wrapperPid, pollerPid].map((pid) => proc(pid, 'comm'))).toEqual(['claude\n', 'bun\n', 'bun\n']);
  expect(proc(claude.pid, 'cmdline')).toBe('claude\0--channels\0plugin:telegram@claude-plugins-official\0');
  expect(proc(pollerPid, 'environ')).toContain(`CLAUDE_CODE_SESSION_ID=${claude.sessionId}`);
  session.bot.pushMessage('hello');
  await waitFor(() => session.received.includes('hello') && session.bot.pending === 0);
  await signal(claude.pid, 'SIGKILL');
  await waitFor(() => !isAlive(pollerPid));
  expect([existsSync(`${session.dir}/bot.pid`), existsSync(claude.registry)]).toEqual([false, true]);
});

test('a reconnect typed into the pane brings a killed poller back', async () => {
  const session = await world.startSession('cc2', { tmux: true });
  await signal(session.pollerPid, 'SIGKILL');
  await session.sendKeys('/mcp reconnect plugin:telegram:telegram', 'Enter');
  await session.waitUntilPolling();
  await waitFor(async () => (await session.screen()).includes('Reconnected'));
  expect(session.keys).toBe('/mcp reconnect plugin:telegram:telegram\r');
});

test("cleanup ends a stray and the tmux server, and spares another world's session", async () => {
  const other = await createWorld();
  const stray = await other.addSession().startStray();
  await other.tmux('new-session', '-d');
  const server = Number(await other.tmux('display', '-p', '#{pid}'));
  const { pollerPid } = await world.startSession();
  expect([stray, server].map(isAlive)).toEqual([true, true]);
  await other.cleanup();
  expect([stray, server, pollerPid].map(isAlive)).toEqual([false, false, true]);
});
