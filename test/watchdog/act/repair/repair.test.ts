import { spawn } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitFor } from '../../../support/wait.ts';
import { MINUTE, setUp } from '../../../support/watchdog.ts';
import { isAlive, signal } from '../../../support/world.ts';

const RECONNECT = '/mcp reconnect plugin:telegram:telegram';

async function attach(world) {
  spawn('script', ['-qc', 'tmux attach -t =cc', '/dev/null'], { env: { ...world.env, TERM: 'xterm' } });
  await waitFor(() => world.tmux('list-clients'));
}

async function withDeadPoller(action, options = {}) {
  const world = await setUp();
  world.env.WATCHDOG_ACTION = action;
  const cc = await world.startSession('cc', { tmux: true, ...options });
  cc.transcript.answer();
  await world.tick();
  await signal(cc.pollerPid, 'SIGKILL');
  return { world, cc };
}

test('heal reconnects past a placeholder, in one run that also tells the recovery', async () => {
  const { world, cc } = await withDeadPoller('heal', { placeholder: 'Send a message to try again' });
  const restarts = world.useScript();
  await world.run(['tick', '--recheck']);
  expect([cc.keys, cc.launches.length, restarts()]).toEqual([`${RECONNECT}\r`, 1, []]);
  expect(world.texts()).toEqual([
    expect.stringContaining('PLUGIN_DEAD'),
    expect.stringMatching(/^✅.*reconnected; the conversation was kept/s),
  ]);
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

test('a draft gets no key; the restart saves it first', async () => {
  const { world, cc } = await withDeadPoller('heal');
  const restarts = world.useScript();
  await cc.sendKeys('half typed');
  await world.tick(2);
  expect([cc.keys, restarts()]).toEqual(['half typed', ['1 cc']]);
  const saved = join(world.stateDir, 'pane-cc.txt');
  expect([readFileSync(saved, 'utf8').includes('half typed'), statSync(saved).mode & 0o777]).toEqual([true, 0o600]);
  await cc.sendKeys('C-u', RECONNECT, 'Enter');
  await cc.waitUntilPolling();
  await world.tick();
  expect(world.texts().at(-1)).toContain(`saved in ${saved}`);
});

test.each([
  ['a dialog', (_, cc) => cc.setStatus('waiting'), /Not restarted: Claude is waiting/],
  [
    'copy mode',
    (world, cc) => world.tmux('copy-mode', '-t', '=cc:').then(() => cc.setStatus('busy')),
    /Not restarted: Claude is at work/,
  ],
  ['someone at the keyboard', attach, /someone has typed/],
])('%s stops both keys and a restart, and the owner is told', async (_, arrange, told) => {
  const { world, cc } = await withDeadPoller('heal');
  const restarts = world.useScript();
  await arrange(world, cc);
  await world.tick(3);
  expect([cc.keys, restarts()]).toEqual(['', []]);
  expect(world.texts().filter((text) => told.test(text))).toEqual([expect.stringContaining('restart cc --force')]);
});

test('a reconnect whose channel is newly skipped is followed by no false "kept"', async () => {
  const { world, cc } = await withDeadPoller('heal');
  cc.configure({ channelSkipped: true });
  expect(await world.tick(2)).toContain('reconnect failed: Claude Code skipped the channel');
  expect(await world.states()).toBe('CHANNEL_OFF');
});

test('the shipped script restarts with the same folder, flags and conversation, and spares cc2', async () => {
  const world = await setUp();
  const args = [
    '--channels',
    'plugin:telegram@mine',
    '--append-system-prompt',
    "it's $HOME\n#{x};",
    '--verbose',
    'first prompt',
  ];
  const cc = world.addSession('cc', { cwd: join(world.home, "a #dir's $x") });
  await cc.start({ args });
  const cc2 = await world.startSession('cc2', { tmux: true });
  cc.transcript.answer();
  world.useShippedScript();
  await world.tick();
  const before = cc.claude;
  await signal(cc.pollerPid, 'SIGKILL');
  await world.tick(2, { WATCHDOG_ACTION: 'restart' });
  await cc.waitUntilPolling();
  await world.tick();
  expect(cc.claude).toMatchObject({ cwd: before.cwd, args: ['--resume', before.sessionId, ...args.slice(0, -1)] });
  expect([isAlive(before.pid), isAlive(cc2.claude.pid), cc2.launches.length]).toEqual([false, true, 1]);
  expect(world.texts()[1]).toMatch(/^✅.*restarted; the conversation was kept/s);
  expect(await world.tmux('show-environment', '-g')).not.toContain('WATCHDOG_CWD');
});

test('restart by hand waits for work unless forced, and leaves other windows alone', async () => {
  const world = await setUp();
  const cc2 = await world.startSession('cc2', { tmux: true });
  const editor = Number(await world.tmux('new-window', '-d', '-P', '-F', '#{pane_pid}', '-t', '=cc2:', 'sleep', '60'));
  world.useShippedScript();
  cc2.setStatus('busy');
  expect(await world.run(['restart', 'cc2'])).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect(await world.run(['restart', 'cc2', '--force'])).toMatchObject({ code: 0, stdout: 'Restarted cc2.\n' });
  await cc2.waitUntilPolling();
  expect([cc2.launches.length, isAlive(editor), await world.states()]).toEqual([2, true, 'HEALTHY']);
});

test('a cached plugin failure is named, and costs no restart', async () => {
  const { world } = await withDeadPoller('restart');
  const restarts = world.useScript();
  world.writeFile(
    '.claude/mcp-needs-auth-cache.json',
    JSON.stringify({ 'plugin:telegram:telegram': { timestamp: Date.now() } }),
  );
  await world.tick(3);
  expect([world.texts(), restarts()]).toEqual([[expect.stringMatching(/PLUGIN_DEAD.*cached a failed start/s)], []]);
});

test.each([
  ['is missing', undefined, /start-tg.sh is missing/],
  ['fails', 'exit 7', /failed with exit code 7/],
  ['hangs', 'sleep 60', /timed out after 1 s/],
])('a start script that %s is told once', async (_, script, told) => {
  const world = await setUp();
  world.addSession();
  if (script) world.useScript(script);
  await world.tick(3, { WATCHDOG_ACTION: 'restart', WATCHDOG_START_TIMEOUT: '1', WATCHDOG_STARTUP_GRACE: '0' });
  expect(world.texts()).toEqual([expect.stringContaining('CLAUDE_DEAD'), expect.stringMatching(told)]);
});

test('the script gets the saved PATH and no secret, and its budget holds until resume', async () => {
  const world = await setUp();
  world.addSession();
  const { token } = world.api.addBot();
  Object.assign(world.env, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0', WATCHDOG_BOT_TOKEN: token });
  world.writeConfig('path = "/saved:/usr/bin:/bin"');
  const restarts = world.useScript('env > ~/env');
  await world.tick(2);
  expect(await world.states()).toBe('STARTING');
  for (let round = 0; round < 4; round++) {
    world.pass(6 * MINUTE);
    await world.tick();
  }
  expect([restarts().length, world.told()]).toEqual([3, ['🔴 [cc] CLAUDE_DEAD', '⚠️ [cc] Giving']]);
  const env = readFileSync(join(world.home, 'env'), 'utf8');
  expect([env.includes('PATH=/saved:'), env.includes(token)]).toEqual([true, false]);
  await world.run(['resume', 'cc']);
  await world.tick();
  expect(restarts()).toHaveLength(4);
});

test('a plain claude that holds the poller is neither taken for the dead one, nor stopped, nor resumed', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  cc.transcript.answer();
  await world.tick();
  const own = cc.claude;
  await signal(own.pid, 'SIGKILL');
  const bystander = await cc.start({ args: [] });
  cc.transcript.answer();
  world.useShippedScript();
  await world.tick(2, { WATCHDOG_ACTION: 'restart' });
  await waitFor(() => cc.launches.length === 3);
  expect([world.told(), isAlive(bystander.pid), cc.claude.sessionId]).toEqual([
    ['🔴 [cc] CLAUDE_DEAD'],
    true,
    own.sessionId,
  ]);
});

test('a restart that stalls before its conversation is open does not forget it', async () => {
  const world = await setUp();
  const cc = world.addSession('cc', { dialog: 'trust' });
  const id = 'earlier-conversation';
  world.writeFile(`.claude/projects/${cc.cwd.replace(/\W|_/g, '-')}/${id}.jsonl`, '');
  await cc.start({ args: ['--resume', id, '--channels', 'plugin:telegram@x'] });
  await world.tick();
  await signal(cc.claude.pid, 'SIGKILL');
  world.useScript('echo "$WATCHDOG_CONVERSATION_ID" > ~/resumed');
  await world.run(['restart', 'cc']);
  expect(readFileSync(join(world.home, 'resumed'), 'utf8')).toBe(`${id}\n`);
});

test('a dead claude is not restarted over somebody who is typing in its shell', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: 'shell' });
  const restarts = world.useScript();
  await world.tick();
  await attach(world);
  await signal(cc.claude.pid, 'SIGTERM');
  await world.tick(3, { WATCHDOG_ACTION: 'restart' });
  expect([restarts(), world.texts().at(-1)]).toEqual([[], expect.stringContaining('Not restarted: someone has typed')]);
});

test('a new poller whose poll hangs too is no recovery', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true });
  await signal(cc.pollerPid, 'SIGSTOP');
  world.api.fail({ with: 'hang', method: 'getUpdates' });
  cc.bot.pushMessage('hello');
  await world.tick(3, { WATCHDOG_ACTION: 'heal' });
  expect([cc.submitted, world.told(), await world.states()]).toEqual([
    [RECONNECT],
    ['🔴 [cc] STUCK_INBOX'],
    'STARTING',
  ]);
});

test.each([
  ['a job', 'sh -c "sleep 60; :"', 2],
  ['nothing', ':', 1],
])('the shipped script, with %s in claude’s old shell', async (_, command, panes) => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: 'shell' });
  await world.tick();
  await signal(cc.claude.pid, 'SIGTERM');
  await cc.sendKeys(`touch ~/ready; ${command}`, 'Enter');
  await waitFor(() => statSync(join(world.home, 'ready')));
  world.useShippedScript();
  expect((await world.run(['restart', 'cc'])).code).toBe(0);
  expect((await world.tmux('list-panes', '-a')).trim().split('\n')).toHaveLength(panes);
});

test('with no registry file, the screen says that claude is at work', async () => {
  const { world, cc } = await withDeadPoller('restart');
  const restarts = world.useScript();
  cc.setStatus('busy', { procStart: '1' });
  await waitFor(async () => (await cc.screen()).includes('esc to interrupt'));
  await world.tick(2);
  expect([restarts(), world.texts().at(-1)]).toEqual([[], expect.stringContaining('Claude is at work')]);
});
