import { expect, test } from 'vitest';
import { waitFor } from '../../../support/wait.ts';
import { setUp } from '../../../support/watchdog.ts';
import { isAlive, signal } from '../../../support/world.ts';

const RECONNECT = '/mcp reconnect plugin:telegram:telegram';

async function withDeadPoller(options = {}) {
  const world = await setUp();
  world.env.WATCHDOG_ACTION = 'heal';
  const cc = await world.startSession('cc', { tmux: true, ...options });
  const restarts = world.useScript();
  await world.tick();
  await signal(cc.pollerPid, 'SIGKILL');
  const shows = (text) => waitFor(async () => (await cc.screen()).includes(text));
  return { world, cc, restarts, shows };
}

test('heal reconnects past a placeholder, in one run that also tells the recovery', async () => {
  const { world, cc, restarts } = await withDeadPoller({ placeholder: 'Send a message to try again' });
  await world.run(['tick', '--recheck']);
  expect([cc.keys, cc.launches.length, restarts()]).toEqual([`${RECONNECT} \r`, 1, []]);
  expect(world.texts()).toEqual([expect.stringContaining('PLUGIN_DEAD'), expect.stringMatching(/^✅.*reconnected/s)]);
});

test('a narrow pane in copy mode, vim’s normal mode and the Ctrl-O view is reconnected and left as it was', async () => {
  const { world, cc, restarts, shows } = await withDeadPoller();
  world.writeFile('.claude/settings.json', '{"editorMode":"vim"}');
  await world.tmux('resize-window', '-t', '=cc:', '-x', '30');
  await cc.sendKeys('Escape', 'C-o');
  await shows('Showing detailed');
  await world.tmux('copy-mode', '-t', '=cc:');
  expect(await world.tick(2)).toContain('reconnect done');
  expect([cc.submitted, restarts()]).toEqual([[RECONNECT], []]);
  expect(await world.tmux('display-message', '-p', '-t', '=cc:', '#{pane_mode}')).toContain('copy-mode');
  await shows('Showing detailed');
});

test('the list of agents is left first, so that the command starts no new session', async () => {
  const { world, cc, shows } = await withDeadPoller();
  await cc.sendKeys('Left');
  await shows('describe a task');
  expect(await world.tick(2)).toContain('reconnect done');
  expect(cc.submitted).toEqual([RECONNECT]);
});

test('a poller that is lost twice within a minute is reconnected twice', async () => {
  const { world, cc, restarts } = await withDeadPoller();
  await world.run(['tick', '--recheck']);
  await signal(cc.pollerPid, 'SIGKILL');
  world.pass(10_000);
  await world.run(['tick', '--recheck']);
  expect([cc.submitted, restarts(), await world.states()]).toEqual([[RECONNECT, RECONNECT], [], 'HEALTHY']);
});

test('heal clears the stopped poller that it replaced', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true });
  const old = cc.pollerPid;
  await signal(old, 'SIGSTOP');
  cc.bot.pushMessage('hello');
  await world.tick(2, { WATCHDOG_ACTION: 'heal' });
  await waitFor(() => !isAlive(old) && cc.received.includes('hello'));
  expect(cc.launches).toHaveLength(1);
});

test('a dialog makes the repair wait, and gets no key', async () => {
  const { world, cc, restarts, shows } = await withDeadPoller();
  cc.setStatus('waiting');
  await shows('Do you want to proceed?');
  await world.tick(3);
  expect([cc.keys, restarts(), world.texts().join()]).toEqual(['', [], expect.stringContaining('a dialog is open')]);
});

test('a reconnect does not count when the channel is newly skipped', async () => {
  const { world, cc } = await withDeadPoller();
  cc.configure({ channelSkipped: true });
  expect(await world.tick(2)).toContain('reconnect failed: Claude Code skipped the channel');
  expect(await world.states()).toBe('CHANNEL_OFF');
});

test('a reconnect does not count until a registered channel is registered again', async () => {
  const { world, cc } = await withDeadPoller();
  cc.configure({ channelUnmentioned: true });
  expect(await world.tick(2)).toContain('reconnect failed: Claude Code did not register the channel again');
});
