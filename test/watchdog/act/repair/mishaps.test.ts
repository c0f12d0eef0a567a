import { spawn } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitFor } from '../../../support/wait.ts';
import { MINUTE, setUp } from '../../../support/watchdog.ts';
import { signal } from '../../../support/world.ts';

/** A session that one tick has seen healthy. Repairs are on, by the shipped script. */
async function watched(options) {
  const world = await setUp();
  world.env.WATCHDOG_ACTION = 'restart';
  world.useShippedScript();
  const cc = await world.startSession('cc', options);
  await world.tick();
  return { world, cc };
}

test('a claude that its process manager leaves down is not started behind its back', async () => {
  const world = await setUp();
  world.env.WATCHDOG_ACTION = 'restart';
  world.useShippedScript();
  const cc = world.addSession();
  const manager = join(world.root, 'PM2 v7: God');
  symlinkSync('/bin/bash', manager);
  const script = 'claude --channels plugin:telegram@claude-plugins-official; sleep infinity; exit';
  spawn(manager, ['-c', script], { cwd: cc.cwd, env: world.env, stdio: 'ignore' });
  await waitFor(() => cc.bot.isPolled);
  await world.tick();
  await signal(cc.claude.pid, 'SIGKILL');
  await world.tick();
  world.pass(16 * MINUTE);
  await world.tick();
  expect([cc.launches.length, world.texts()]).toEqual([1, [expect.stringMatching(/outside PM2.*--force/s)]]);
});

test('a signal while the owner types in another pane is no quit, and the restart follows a renamed session', async () => {
  const { world, cc } = await watched({ tmux: 'shell' });
  await world.tmux('rename-session', '-t', '=cc', 'work', ';', 'split-window', '-t', '=work:', 'cat');
  spawn('script', ['-qc', 'tmux attach -t =work', '/dev/null'], { env: { ...world.env, TERM: 'xterm' } });
  await waitFor(() => world.tmux('list-clients'));
  await signal(cc.claude.pid, 'SIGTERM');
  expect(await world.states()).toBe('CLAUDE_DEAD');
  await world.run(['restart', 'cc', '--force']);
  expect(await world.tmux('list-sessions', '-F', '#S #{session_windows}')).toBe('work 2\n');
});

test('a quit is recognised with either /dev/shm or the state folder emptied', async () => {
  const { world, cc } = await watched();
  await cc.quit();
  const state = readFileSync(world.stateFile);
  rmSync(world.stateFile);
  expect(await world.states()).toBe('STOPPED');
  writeFileSync(world.stateFile, state);
  for (const file of world.memoryFiles()) rmSync(file);
  expect(await world.states()).toBe('STOPPED');
});

test('the dialog of an older CLI, which records no status, is read from its screen', async () => {
  const { world, cc } = await watched({ tmux: true, hidesFlags: true });
  world.env.WATCHDOG_INPUT_WAIT = '1m';
  cc.setStatus('waiting', { status: undefined });
  await waitFor(async () => /1\. Yes/.test(await cc.screen()));
  await world.tick();
  world.pass(2 * MINUTE);
  expect(await world.states()).toBe('NEEDS_INPUT');
  cc.setStatus('idle', { status: undefined });
  await waitFor(async () => !/1\. Yes/.test(await cc.screen()));
  expect(await world.states()).toBe('HEALTHY');
});
