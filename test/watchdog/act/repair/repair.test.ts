import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { waitFor } from '../../../support/wait.ts';
import { MINUTE, setUp } from '../../../support/watchdog.ts';
import { isAlive, signal } from '../../../support/world.ts';

const CHANNEL = ['--channels', 'plugin:telegram@mine'];
const environOf = (pid) => readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
const panesOf = async (world) => (await world.tmux('list-panes', '-a', '-F', '#S #{pane_pid}')).trim().split('\n');

/** A session with a conversation, which one tick has seen healthy. Repairs are on, by the shipped script. */
async function watched(options = {}, name = 'cc') {
  const world = await setUp();
  world.env.WATCHDOG_ACTION = 'restart';
  world.useShippedScript();
  const cc = await world.startSession(name, options);
  cc.transcript.answer();
  await world.tick();
  return { world, cc, first: cc.claude };
}

test('a restart keeps the folder, flags, environment and conversation, and spares cc2', async () => {
  const world = await setUp();
  const args = [...CHANNEL, '--append-system-prompt', "it's $HOME\n#{x};", '--verbose', 'first prompt'];
  const cc = world.addSession('cc', { cwd: join(world.home, "a #dir's $x") });
  const secret = "made-up 'value' $x\nline";
  await cc.start({ args, env: { MY_KEY: secret } });
  const cc2 = await world.startSession('cc2', { tmux: true });
  await world.tmux('set-environment', '-g', 'NOT_ITS_OWN', '1');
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
  expect(environOf(cc.claude.pid).filter((each) => /^(MY_KEY|NOT_ITS_OWN)=/.test(each))).toEqual([`MY_KEY=${secret}`]);

  const onDisk = readdirSync(world.stateDir, { withFileTypes: true }).filter((each) => each.isFile());
  const elsewhere = [
    ...onDisk.map(({ name }) => readFileSync(join(world.stateDir, name), 'utf8')),
    await world.tmux('list-panes', '-a', '-F', '#{pane_start_command}'),
  ];
  expect(elsewhere.join()).not.toContain('made-up');
  expect(world.memoryFiles().map((file) => statSync(file).mode & 0o077)).toEqual([0, 0, 0]);
});

test('a token in the launcher beats .env for alerts, outlives the poller and comes back; a reboot loses it', async () => {
  const world = await setUp();
  world.useShippedScript();
  const cc = world.addSession();
  writeFileSync(join(cc.dir, '.env'), `TELEGRAM_BOT_TOKEN=${world.api.addBot().token}\n`);
  await cc.start({ env: { TELEGRAM_BOT_TOKEN: cc.bot.token } });
  await world.tick();
  await signal(cc.claude.pid, 'SIGKILL');
  await world.tick(2, { WATCHDOG_ACTION: 'restart' });
  await cc.waitUntilPolling();
  expect(world.api.callsTo('sendMessage').map(({ token }) => token)).toEqual([cc.bot.token]);

  await signal(cc.claude.pid, 'SIGKILL');
  for (const file of world.memoryFiles()) rmSync(file);
  expect((await world.run(['restart', 'cc', '--force'])).stderr).toMatch(/TELEGRAM_BOT_TOKEN.*lost in the reboot/);
});

test('after a reboot, a restart names the variables that are lost', async () => {
  const { world, cc, first } = await watched({ env: { A_TOOL: '1', MY_API_KEY: 'made-up', LS_COLORS: 'x' } });
  await signal(first.pid, 'SIGKILL');
  for (const file of world.memoryFiles()) rmSync(file);
  const { stdout } = await world.run(['restart', 'cc']);
  expect(stdout).toContain('It runs without MY_API_KEY, A_TOOL,');
  expect([stdout.includes('LS_COLORS'), cc.claude.sessionId]).toEqual([false, first.sessionId]);
});

test('a look during a slow exit loses nothing, and the owner’s shell is left alone', async () => {
  const { world, cc, first } = await watched({ tmux: 'shell', exitDelayMs: 20_000 });
  const [shell] = await panesOf(world);
  const poller = cc.pollerPid;
  process.kill(first.pid, 'SIGTERM');
  await waitFor(() => !isAlive(poller));
  await world.tick(2);
  expect(world.told()).toEqual([]);
  await signal(first.pid, 'SIGKILL');
  await world.tick(2);
  expect([cc.launches.length, cc.claude.sessionId]).toEqual([2, first.sessionId]);
  expect(await panesOf(world)).toEqual([shell, `cc ${cc.claude.pid}`]);
});

test('a crash is restarted within the run, in the conversation that it had last', async () => {
  const { world, cc, first } = await watched();
  writeFileSync(join(first.transcript, '../after-clear.jsonl'), '');
  cc.setStatus('idle', { sessionId: 'after-clear' });
  await signal(first.pid, 'SIGKILL');
  world.spawn(['tick', '--recheck']);
  await waitFor(() => cc.launches.length === 2, 10_000);
  expect(cc.claude.sessionId).toBe('after-clear');
});

test('a launches file that cannot be written does not make a restart resume an earlier conversation', async () => {
  const { world, cc, first } = await watched();
  const file = join(world.stateDir, 'mcp-watchdog-launches.json');
  const stale = readFileSync(file);
  writeFileSync(join(first.transcript, '../after-clear.jsonl'), '');
  cc.setStatus('idle', { sessionId: 'after-clear' });
  await world.tick();
  writeFileSync(file, stale);
  await signal(first.pid, 'SIGTERM');
  await world.run(['restart', 'cc']);
  expect(cc.claude.sessionId).toBe('after-clear');
});

test.each([
  ['typed at a prompt', 'shell'],
  ['in a script', undefined],
])('a loop %s brings claude back itself', async (_, tmux) => {
  const { world, cc, first } = await watched({ tmux, loop: 600 });
  await signal(cc.pollerPid, 'SIGKILL');
  await world.tick(3);
  expect([isAlive(first.pid), cc.launches.length, await world.states()]).toEqual([false, 1, 'STARTING']);
  // The loop is past the longest wait and has brought nothing.
  world.pass(16 * MINUTE);
  await world.tick(2);
  expect(cc.claude.args.slice(0, 2)).toEqual(['--resume', first.sessionId]);
});

test('a crash under a loop is told, with the time until which the loop is given', async () => {
  const { world, cc, first } = await watched({ loop: 30 });
  await signal(first.pid, 'SIGKILL');
  await world.tick(2);
  expect([cc.launches.length, world.texts()]).toEqual([
    1,
    [expect.stringMatching(/CLAUDE_DEAD.*started by bash.*restarted at .* unless it is back/s)],
  ]);
});

test('a quit is STOPPED, told once in silence, and not repaired until it has run again', async () => {
  const { world, cc } = await watched();
  await cc.quit();
  await world.tick(3);
  expect([await world.states(), cc.launches.length]).toEqual(['STOPPED', 1]);
  expect(world.api.callsTo('sendMessage').map(({ args }) => args)).toMatchObject([
    { text: expect.stringMatching(/STOPPED.*restart cc/s), disable_notification: true },
  ]);
  // The same conversation, whose last input is still that /exit.
  await world.run(['restart', 'cc']);
  await world.tick();
  await signal(cc.claude.pid, 'SIGTERM');
  expect(await world.states()).toBe('CLAUDE_DEAD');
});

test('an orderly exit while somebody types there is a quit, and a crash waits for them', async () => {
  const { world, cc, first } = await watched({ tmux: 'shell' });
  spawn('script', ['-qc', 'tmux attach -t =cc', '/dev/null'], { env: { ...world.env, TERM: 'xterm' } });
  await waitFor(() => world.tmux('list-clients'));
  const entry = readFileSync(first.registry);
  await signal(first.pid, 'SIGTERM');
  expect(await world.states()).toBe('STOPPED');
  writeFileSync(first.registry, entry);
  await world.tick(2);
  expect([cc.launches.length, world.texts()]).toEqual([1, [expect.stringContaining('someone has typed')]]);
});

test('a quit under a loop is no news', async () => {
  const { world, cc } = await watched({ loop: 30 });
  await cc.quit();
  await world.tick(2);
  expect([await world.states(), world.told()]).toEqual(['STARTING', []]);
});

test('our claude gives way to the owner’s once it is idle', async () => {
  const { world, cc, first } = await watched();
  await signal(first.pid, 'SIGKILL');
  await world.run(['restart', 'cc']);
  await cc.waitUntilPolling();
  await world.tick();
  const ours = cc.claude;
  cc.setStatus('busy');
  const owners = await cc.start();
  await world.tick(2);
  expect([isAlive(ours.pid), world.texts()]).toEqual([true, [expect.stringMatching(/CLAUDE_DOUBLED.*at work/s)]]);
  writeFileSync(ours.registry, readFileSync(ours.registry, 'utf8').replace('busy', 'idle'));
  await world.tick(2);
  expect([isAlive(ours.pid), isAlive(owners.pid), await world.states()]).toEqual([false, true, 'HEALTHY']);
});

test('of two claudes that are both the owner’s, neither is ended', async () => {
  const { world, cc, first } = await watched();
  const second = await cc.start();
  await world.tick(2);
  expect([world.told(), isAlive(first.pid), isAlive(second.pid)]).toEqual([['🔴 [cc] CLAUDE_DOUBLED'], true, true]);
});

test.each([
  ['no token', {}, ({ cc }) => rmSync(join(cc.dir, '.env')), /no bot token/],
  ['hidden flags', { hidesFlags: true }, () => {}, /flags cannot be read/],
  ['a working folder that is gone', {}, ({ cc }) => rmSync(cc.cwd, { recursive: true }), /working folder .* is gone/],
  [
    'a claude without its interpreter',
    {},
    ({ world }) => writeFileSync(join(world.standInDir, 'bin/claude'), '#!/usr/bin/env no-such-program\n'),
    /claude does not run/,
  ],
  [
    'a claude that fails',
    {},
    ({ world }) => writeFileSync(join(world.standInDir, 'bin/claude'), '#!/bin/sh\necho broken >&2; exit 1\n'),
    /left alone.*said: broken/,
  ],
])('a live claude is not ended for a start with %s', async (_, options, spoil, reason) => {
  const { world, cc, first } = await watched(options);
  spoil({ world, cc });
  expect([(await world.run(['restart', 'cc', '--force'])).stderr, isAlive(first.pid)]).toEqual([
    expect.stringMatching(reason),
    true,
  ]);
});

test('a session in the home folder is started again only once it is dead', async () => {
  const world = await setUp();
  world.useShippedScript();
  const cc = await world.startSession('cc', { cwd: world.home });
  await world.tick();
  expect((await world.run(['restart', 'cc', '--force'])).stderr).toContain('home folder');
  await signal(cc.claude.pid, 'SIGKILL');
  expect([(await world.run(['restart', 'cc'])).code, cc.launches.length]).toEqual([0, 2]);
});

test('names that tmux would confuse both run, though the shipped script starts no stranger unasked', async () => {
  const world = await setUp();
  Object.assign(world.env, { LANG: 'C', WATCHDOG_STARTUP_GRACE: '0' });
  world.useShippedScript();
  const sessions = ['my.bot', 'my_bot', '日本'].map((name) => world.addSession(name));
  await world.tick(2, { WATCHDOG_ACTION: 'restart' });
  expect([sessions[0].launches, world.texts()[0]]).toEqual([[], expect.stringContaining('never been seen running')]);
  for (const { name } of sessions) await world.run(['restart', name, '--force']);
  expect(sessions.map(({ claude }) => isAlive(claude.pid))).toEqual([true, true, true]);
  expect((await world.tmux('-u', 'list-sessions', '-F', '#S')).trim().split('\n')).toEqual([
    'my+2ebot',
    'my_bot',
    '日本',
  ]);
});

test('a claude that exits at once has its last words told', async () => {
  const { world, first } = await watched();
  await signal(first.pid, 'SIGKILL');
  writeFileSync(join(world.standInDir, 'bin/claude'), '#!/bin/sh\necho unknown option --x; exit 1\n');
  await world.tick(3);
  expect(world.texts().at(-1)).toMatch(/claude exited at once: unknown option --x.*next try/s);
});

test('each draft is saved in a file of its own', async () => {
  const { world, cc } = await watched({ tmux: true });
  world.useScript();
  const files = [];
  for (const draft of ['first draft', 'second draft']) {
    await cc.sendKeys('C-u', draft);
    await waitFor(async () => (await cc.screen()).includes(draft));
    files.push(/saved in (\S+txt)/.exec((await world.run(['restart', 'cc'])).stdout)[1]);
  }
  expect(files.map((file) => [/\w+ draft/.exec(readFileSync(file, 'utf8'))[0], statSync(file).mode & 0o777])).toEqual([
    ['first draft', 0o600],
    ['second draft', 0o600],
  ]);
});

test('restart by hand waits for work unless forced, leaves other windows alone, and can start afresh', async () => {
  const { world, cc } = await watched({ tmux: true }, 'cc2');
  const editor = Number(await world.tmux('new-window', '-d', '-P', '-F', '#{pane_pid}', '-t', '=cc2:', 'sleep', '60'));
  cc.setStatus('busy');
  expect(await world.run(['restart', 'cc2'])).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect(await world.run(['restart', 'cc2', '--force', '--new'])).toMatchObject({ code: 0 });
  expect([cc.launches.length, cc.claude.args.includes('--resume'), isAlive(editor)]).toEqual([2, false, true]);
});

test('a cached plugin failure is named, and costs no restart', async () => {
  const { world, cc } = await watched();
  await signal(cc.pollerPid, 'SIGKILL');
  const cache = { 'plugin:telegram:telegram': { timestamp: Date.now() } };
  world.writeFile('.claude/mcp-needs-auth-cache.json', JSON.stringify(cache));
  await world.tick(2);
  expect([world.texts(), cc.launches.length]).toEqual([
    [expect.stringMatching(/PLUGIN_DEAD.*cached a failed start/s)],
    1,
  ]);
});

test.each([
  ['is missing', undefined, /start-tg.sh is missing/],
  ['fails', 'echo one; echo no such luck >&2; exit 7', /failed with exit code 7. Its last line was: no such luck/],
  ['hangs', 'sleep 60', /timed out after 1 s/],
])('a start script that %s is told of', async (_, script, told) => {
  const world = await setUp();
  world.addSession();
  if (script) world.useScript(script);
  await world.tick(3, { WATCHDOG_ACTION: 'restart', WATCHDOG_START_TIMEOUT: '1', WATCHDOG_STARTUP_GRACE: '0' });
  expect(world.texts().at(-1)).toMatch(told);
});

test('the owner’s script runs for a folder never seen, with the saved PATH and no secret', async () => {
  const world = await setUp();
  world.addSession();
  const { token } = world.api.addBot();
  Object.assign(world.env, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0', WATCHDOG_BOT_TOKEN: token });
  world.writeConfig('path = "/saved:/usr/bin:/bin"');
  const restarts = world.useScript('env > ~/env; echo all done');
  await world.tick(2);
  expect([restarts(), await world.states()]).toEqual([['1 cc'], 'STARTING']);
  const env = readFileSync(join(world.home, 'env'), 'utf8');
  expect([env.includes('PATH=/saved:'), env.includes(token)]).toEqual([true, false]);
  world.pass(MINUTE);
  await world.tick();
  expect(world.texts().at(-1)).toMatch(/all done.*did not help/s);
});

test('a plain claude that holds the poller is neither taken for the dead one, nor stopped, nor resumed', async () => {
  const { world, cc, first } = await watched();
  await signal(first.pid, 'SIGKILL');
  const bystander = await cc.start({ args: [] });
  cc.transcript.answer();
  await world.tick(2);
  expect([world.told(), isAlive(bystander.pid), cc.claude.sessionId]).toEqual([
    ['🔴 [cc] CLAUDE_DEAD'],
    true,
    first.sessionId,
  ]);
});

test('the conversation resumed without --channels is CHANNEL_OFF, and a restart by hand restores the flags', async () => {
  const { world, cc, first } = await watched();
  await signal(first.pid, 'SIGKILL');
  const resumed = await cc.start({ args: ['--resume', first.sessionId] });
  await world.tick(2);
  expect([world.told(), cc.launches.length]).toEqual([['🔴 [cc] CHANNEL_OFF'], 2]);
  await world.run(['restart', 'cc']);
  expect([isAlive(resumed.pid), cc.claude.args]).toEqual([false, [...resumed.args, ...first.args]]);
});

test.each([
  [['--resume', 'earlier'], 'earlier --channels'],
  [['--continue'], ' --continue --channels'],
])('a start with %s that stalls before its conversation is open is not forgotten', async (args, given) => {
  const world = await setUp();
  const cc = world.addSession('cc', { dialog: 'trust' });
  world.writeFile(`.claude/projects/${cc.cwd.replace(/\W|_/g, '-')}/earlier.jsonl`, '');
  await cc.start({ args: [...args, ...CHANNEL] });
  await world.tick();
  await signal(cc.claude.pid, 'SIGKILL');
  world.useScript('echo "$WATCHDOG_CONVERSATION_ID $WATCHDOG_CLAUDE_FLAGS" > ~/resumed');
  await world.run(['restart', 'cc']);
  expect(readFileSync(join(world.home, 'resumed'), 'utf8')).toBe(`${given} ${CHANNEL[1]}\n`);
});

test('with no status in the registry, the screen says that claude is at work', async () => {
  const { world, cc, first } = await watched({ tmux: true });
  cc.setStatus('busy');
  await waitFor(async () => (await cc.screen()).includes('esc to interrupt'));
  writeFileSync(first.registry, JSON.stringify({ sessionId: first.sessionId }));
  expect((await world.run(['restart', 'cc'])).stderr).toContain('Claude is at work');
});
