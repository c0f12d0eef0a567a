import { spawn } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { findUnwatched } from '../../../src/watchdog/observe/unwatched.ts';
import { waitFor } from '../../support/wait.ts';
import { MINUTE, setUp } from '../../support/watchdog.ts';
import { isAlive, signal } from '../../support/world.ts';

test('a killed poller is told on the second tick, once, and so is its return', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true });
  expect(await world.tick(2)).toBe('');
  const poller = cc.pollerPid;
  await signal(poller, 'SIGKILL');
  await world.tick();
  expect([world.told(), world.hasMarker()]).toEqual([[], false]);
  await world.tick(2);
  expect(world.texts()).toEqual([
    expect.stringMatching(`^🔴 .cc. PLUGIN_DEAD on .*\n.*pid ${poller}.*\nSince .* restart cc`),
  ]);
  expect(world.hasMarker()).toBe(true);

  await cc.sendKeys('/mcp reconnect plugin:telegram:telegram', 'Enter');
  await cc.waitUntilPolling();
  await world.tick(2);
  expect([world.told(), world.hasMarker()]).toEqual([['🔴 [cc] PLUGIN_DEAD', '✅ [cc] MCP'], false]);
  expect(world.api.callsTo('getUpdates').every(({ args }) => args.timeout === 30)).toBe(true);
});

test('a sibling’s claude does not count, nor does a registry file left by kill -9', async () => {
  const world = await setUp();
  const cwd = join(world.home, 'project');
  const [cc] = await Promise.all(['cc', 'cc2', 'team-cc'].map((name) => world.startSession(name, { cwd })));
  await signal(cc.claude.pid, 'SIGKILL');
  const { sessions } = await world.status();
  expect(sessions.map(({ name, state }) => `${name} ${state}`)).toEqual([
    'cc CLAUDE_DEAD',
    'cc2 HEALTHY',
    'team-cc HEALTHY',
  ]);
  expect(existsSync(world.stateDir)).toBe(false);
});

test('a claude of another home is not ours', async () => {
  const [world, other] = [await setUp(), await setUp()];
  world.addSession('cc');
  await other.startSession('cc');
  expect(await world.states({ WATCHDOG_STARTUP_GRACE: '0' })).toBe('CLAUDE_DEAD');
});

test.runIf(process.getuid() === 0)('nor is another user’s, even on the same folder', async () => {
  const world = await setUp();
  world.addSession('cc');
  const args = ['-c', 'sleep 30; :', '--channels', 'plugin:telegram@x'];
  const options = { argv0: 'claude', env: world.env, stdio: 'ignore' };
  spawn('/bin/sh', args, { ...options, uid: 54321 });
  expect(await world.states({ WATCHDOG_STARTUP_GRACE: '0' })).toBe('CLAUDE_DEAD');
  spawn('/bin/sh', args, options);
  expect(await world.states({ WATCHDOG_STARTUP_GRACE: '0' })).toBe('PLUGIN_DEAD');
});

test('bot.pid that is missing, not a pid, a zombie or recycled', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const pidFile = join(cc.dir, 'bot.pid');
  const detail = async () => (await world.status()).sessions.map((each) => `${each.state} ${each.detail}`)[0];
  await world.tick();
  const poller = cc.pollerPid;
  writeFileSync(pidFile, `\ufeff${poller}\r\n`);
  expect(await detail()).toMatch(/^HEALTHY/);
  await signal(cc.wrapperPid, 'SIGSTOP');
  await signal(poller, 'SIGKILL');
  expect(await detail()).toMatch(/^PLUGIN_DEAD.*is gone/);
  writeFileSync(pidFile, '-1');
  expect(await detail()).toMatch(/^PLUGIN_DEAD.*does not hold a pid/);
  writeFileSync(pidFile, String(spawn('sleep', ['30'], { env: world.env }).pid));
  utimesSync(pidFile, new Date(0), new Date(Date.now() - 60 * MINUTE));
  expect(await detail()).toMatch(/^PLUGIN_DEAD.*another program/);
  rmSync(pidFile);
  expect(await detail()).toMatch(/^PLUGIN_DEAD.*no bot.pid/);
});

test('a reparented poller, and a claude that shows no flags, are healthy', async () => {
  const world = await setUp();
  const [cc] = await Promise.all([world.startSession('cc'), world.startSession('cc2', { args: [] })]);
  // Node closes a child's stdin when it exits, so the stand-in claude has to hold still.
  await signal(cc.claude.pid, 'SIGSTOP');
  await signal(cc.wrapperPid, 'SIGKILL');
  const { sessions, host } = await world.status({ WATCHDOG_DISABLE: 'CLAUDE_FROZEN LOW_MEMORY' });
  expect(sessions.map(({ detail }) => detail)).toEqual([
    expect.stringContaining(`claude ${cc.claude.pid} `),
    expect.stringContaining('poller'),
  ]);
  expect([sessions.map(({ state }) => state), host]).toEqual([['HEALTHY', 'HEALTHY'], []]);
});

test('a second claude steals the poller, with or without an earlier look', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const thief = await cc.start({ args: ['mcp', 'list'] });
  expect((await world.status()).sessions[0]).toMatchObject({
    state: 'POLLER_STOLEN',
    detail: expect.stringContaining(`pid ${thief.pid}`),
  });
  const restarts = world.useScript();
  await world.tick(3, { WATCHDOG_ACTION: 'heal' });
  expect([world.told()[0], restarts(), isAlive(thief.pid)]).toEqual(['🔴 [cc] POLLER_STOLEN', [], true]);
});

test('a stopped claude is told and left alone', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const restarts = world.useScript();
  await signal(cc.claude.pid, 'SIGSTOP');
  await world.tick(2, { WATCHDOG_ACTION: 'restart' });
  world.pass(10 * MINUTE);
  await world.tick(1, { WATCHDOG_ACTION: 'restart' });
  expect([world.texts(), restarts()]).toEqual([[expect.stringMatching(/CLAUDE_FROZEN.*Ctrl-Z.*fg/s)], []]);
});

test('a claude that does not read its poller is restarted after 5 minutes, whatever its status says', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  world.env.WATCHDOG_ACTION = 'restart';
  const restarts = world.useScript();
  // The stand-in reads its registry file on this signal, and a FIFO there blocks it for good.
  const { registry, pid } = cc.claude;
  const entry = readFileSync(registry, 'utf8');
  rmSync(registry);
  await new Promise((done) => spawn('mkfifo', [registry]).on('exit', done));
  process.kill(pid, 'SIGWINCH');
  await waitFor(() => /wait_for_partner|fifo|pipe/.test(readFileSync(`/proc/${pid}/wchan`, 'utf8')), 1000).catch(
    () => {},
  );
  renameSync(registry, `${registry}.fifo`);
  writeFileSync(registry, entry.replace('idle', 'busy'));
  cc.bot.pushMessage('hello');
  await waitFor(() => cc.bot.pending === 0);
  await world.tick(2);
  expect([world.told(), restarts()]).toEqual([['🔴 [cc] CLAUDE_FROZEN'], []]);
  world.pass(5 * MINUTE);
  await world.tick();
  expect(restarts()).toEqual(['1 cc']);
});

test('a start is excused once for each outage, so a crash loop is told', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { noPlugin: true });
  await world.tick(2);
  expect([await world.states(), world.told()]).toEqual(['STARTING', []]);
  await signal(cc.claude.pid, 'SIGKILL');
  await cc.start();
  world.pass(3 * MINUTE);
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] PLUGIN_DEAD']);
});

test('a reconnect or a restart by hand is STARTING', async () => {
  const world = await setUp();
  const [cc, cc2] = await Promise.all([world.startSession('cc', { tmux: true }), world.startSession('cc2')]);
  await world.tick();
  await signal(cc.pollerPid, 'SIGTERM');
  cc.configure({ pollerDelayMs: 20_000 });
  await cc.sendKeys('/mcp reconnect plugin:telegram:telegram', 'Enter');
  await waitFor(() => cc.submitted.length > 0);
  await signal(cc2.claude.pid, 'SIGTERM');
  world.useScript('sleep 20; :');
  spawn('bash', [join(world.home, 'bin/start-tg.sh'), 'cc2'], { env: world.env, stdio: 'ignore' });
  await waitFor(async () => (await world.states()) === 'STARTING STARTING');
  await world.tick(2);
  expect(world.told()).toEqual([]);
});

test('a start-up dialog outranks the missing poller, and gets no key', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true, dialog: 'trust' });
  const restarts = world.useScript();
  await waitFor(async () => (await cc.screen()).includes('No, exit'));
  await world.tick(1, { WATCHDOG_ACTION: 'heal' });
  world.pass(MINUTE);
  await world.tick(2, { WATCHDOG_ACTION: 'heal' });
  expect([world.texts(), cc.keys, restarts()]).toEqual([[expect.stringMatching(/NEEDS_INPUT/)], '', []]);
});

test('a stray poller is told, and killed only when repairs are allowed', async () => {
  const world = await setUp();
  const cc = world.addSession();
  const stray = await cc.startStray();
  await cc.start();
  await world.tick(2);
  expect([world.told(), isAlive(stray)]).toEqual([['🔴 [host] STRAY_POLLERS'], true]);
  await world.tick(2, { WATCHDOG_ACTION: 'restart' });
  expect([world.told().at(-1), isAlive(stray), isAlive(cc.pollerPid)]).toEqual([
    '✅ [host] STRAY_POLLERS',
    false,
    true,
  ]);
});

test('what cannot be seen is UNKNOWN, and stops nothing else', async () => {
  const world = await setUp();
  const [cc, cc2] = await Promise.all([world.startSession('cc'), world.startSession('cc2'), world.startSession('cc3')]);
  rmSync(join(cc.dir, 'bot.pid'));
  mkdirSync(join(cc.dir, 'bot.pid'));
  await signal(cc2.pollerPid, 'SIGKILL');
  // Both ss and ps fail.
  const broken = join(world.home, 'broken');
  mkdirSync(broken);
  for (const name of ['ss', 'ps']) symlinkSync('/bin/false', join(broken, name));
  world.env.PATH = `${broken}:${world.env.PATH}`;
  expect(await world.states()).toBe('UNKNOWN PLUGIN_DEAD UNKNOWN');
  await world.tick(2);
  world.pass(11 * MINUTE);
  await world.tick(2);
  expect(world.texts()).toEqual([
    expect.stringContaining('[cc2] PLUGIN_DEAD'),
    expect.stringMatching(/cc. UNKNOWN.*not a regular file.*cc3. UNKNOWN.*ss failed/s),
  ]);
});

test('a starting claude whose folder is set in its settings is not taken for a sibling’s', async () => {
  const world = await setUp();
  const cc = world.addSession('cc', { noPlugin: true });
  const cc2 = world.addSession('cc2');
  world.writeFile(
    join(cc.cwd, '.claude/settings.local.json'),
    JSON.stringify({ env: { TELEGRAM_STATE_DIR: cc2.dir } }),
  );
  await cc.start();
  expect(await world.states({ WATCHDOG_STARTUP_GRACE: '0' })).toBe('CLAUDE_DEAD PLUGIN_DEAD');
});

test('a wrapper script named claude is not taken for the claude that it runs', async () => {
  const world = await setUp();
  const cc = world.addSession('cc', { noPlugin: true });
  const wrapper = world.writeFile('wrapper/claude', 'claude "$@"; :');
  spawn('bash', [wrapper, '--channels', 'plugin:telegram@x'], { env: world.env, stdio: 'ignore' });
  await waitFor(() => cc.claude);
  cc.setStatus('busy');
  const restarts = world.useScript();
  await world.tick(2, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0' });
  expect([world.texts(), restarts()]).toEqual([[expect.stringContaining('Claude is at work')], []]);
});

test('a fault that is turned off is not repaired under the name of its symptom', async () => {
  const world = await setUp();
  const [cc, cc2] = await Promise.all([world.startSession('cc'), world.startSession('cc2')]);
  await signal(cc.claude.pid, 'SIGTERM');
  for (const pid of [cc2.claude.pid, cc2.pollerPid]) await signal(pid, 'SIGSTOP');
  cc2.bot.pushMessage('hello');
  const restarts = world.useScript();
  await world.tick(3, { WATCHDOG_ACTION: 'restart', WATCHDOG_DISABLE: 'CLAUDE_DEAD CLAUDE_FROZEN' });
  expect([world.texts().join().includes('[cc]'), restarts()]).toEqual([false, []]);
});

test('a hung tmux holds up no alert', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true });
  world.useScript();
  await world.tick();
  await signal(cc.pollerPid, 'SIGKILL');
  await world.tick();
  await signal(Number(await world.tmux('display-message', '-p', '#{pid}')), 'SIGSTOP');
  await world.tick(1, { WATCHDOG_ACTION: 'heal' });
  expect(world.told()).toContain('🔴 [cc] PLUGIN_DEAD');
});

test('after a boot, only a session that has yet to have a poller is excused', async () => {
  const world = await setUp();
  world.addSession('cc');
  const cc2 = await world.startSession('cc2');
  await signal(cc2.pollerPid, 'SIGKILL');
  expect(await world.states({ WATCHDOG_STARTUP_GRACE: '999w' })).toBe('STARTING PLUGIN_DEAD');
});

test('a copied folder is named once and never started, even after the original has died', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const restarts = world.useScript();
  Object.assign(world.env, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0' });
  cpSync(cc.dir, `${cc.dir}-backup`, { recursive: true });
  await world.tick(2);
  expect(await world.states()).toBe('HEALTHY STOPPED');
  await signal(cc.claude.pid, 'SIGKILL');
  await world.tick(2);
  expect([world.told(), restarts()]).toEqual([['⏹ [backup] STOPPED', '🔴 [cc] CLAUDE_DEAD'], ['1 cc']]);
  expect((await world.run(['restart', 'backup', '--force'])).stderr).toContain('is a copy');
  writeFileSync(`${cc.dir}-backup/.env`, `TELEGRAM_BOT_TOKEN=${world.api.addBot().token}`);
  expect(await world.states()).toMatch(/ CLAUDE_DEAD$/);
});

test('a copied folder does not take over a poller that has removed its bot.pid on its way out', async () => {
  const world = await setUp();
  const cc = await world.startSession('cc', { stubborn: true });
  world.env.WATCHDOG_STARTUP_GRACE = '0';
  cpSync(cc.dir, `${cc.dir}-backup`, { recursive: true });
  await world.tick();
  await signal(cc.claude.pid, 'SIGKILL');
  rmSync(join(cc.dir, 'bot.pid'));
  expect(await world.states()).toBe('CLAUDE_DEAD STOPPED');
});

test('a drop-in poller with no bot.pid is healthy while it polls, and missed when it dies', async () => {
  const world = await setUp();
  const args = ['--dangerously-load-development-channels', 'server:telegram'];
  const cc = await world.startSession('cc', { noPidFile: true, args });
  await world.tick(2);
  const [{ state, detail }] = (await world.status()).sessions;
  expect([state, world.told(), existsSync(join(cc.dir, 'bot.pid'))]).toEqual(['HEALTHY', [], false]);
  await signal(Number(/poller (\d+)/.exec(detail)[1]), 'SIGKILL');
  expect(await world.states()).toBe('PLUGIN_DEAD');
});

test.runIf(process.getuid() === 0)('a container’s volume is UNKNOWN, and never started on the host', async () => {
  const world = await setUp();
  const cc = world.addSession();
  world.useShippedScript();
  const inside = ['--pid', '--fork', '--mount-proc', '--kill-child', 'claude', '--channels', 'plugin:telegram@x'];
  const container = spawn('unshare', inside, { env: world.env, cwd: cc.cwd, stdio: 'ignore' });
  await waitFor(() => cc.bot.isPolled);
  await world.tick(2, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0' });
  await signal(container.pid, 'SIGKILL');
  await waitFor(() => !cc.bot.isPolled);
  expect((await world.status()).sessions).toMatchObject([
    { state: 'UNKNOWN', detail: expect.stringContaining('container') },
  ]);
  expect((await world.run(['restart', 'cc', '--force'])).stderr).toContain('container');
  expect([world.told(), cc.launches.length]).toEqual([[], 1]);
});

test('a file that is too large or has no end makes its session alone UNKNOWN', async () => {
  const world = await setUp();
  const [cc, cc2, cc3, cc4] = await Promise.all([
    world.startSession(),
    ...['cc2', 'cc3', 'cc4', 'cc5'].map((name) => world.addSession(name)),
  ]);
  const endless = (file) => {
    rmSync(file, { force: true });
    symlinkSync('/dev/zero', file);
  };
  endless(cc.claude.registry);
  endless(join(cc2.dir, '.env'));
  endless(join(cc3.dir, 'access.json'));
  writeFileSync(join(cc4.dir, 'bot.pid'), '1'.repeat(2 ** 20 + 1));
  const { sessions } = await world.status({ WATCHDOG_STARTUP_GRACE: '0' });
  expect(sessions.map(({ state, detail }) => `${state} ${detail}`)).toEqual([
    expect.stringMatching(/^UNKNOWN.*sessions.\d+.json is not a regular file/),
    expect.stringMatching(/^UNKNOWN.*env is not a regular file/),
    expect.stringMatching(/^UNKNOWN.*access.json is not a regular file/),
    expect.stringMatching(/^UNKNOWN.*bot.pid is larger than the limit of 1 MiB/),
    expect.stringMatching(/^CLAUDE_DEAD/),
  ]);
});

test('a running session whose folder is elsewhere is found, under its project’s name', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const dir = join(world.home, 'my shop', '.telegram');
  world.writeFile(join(dir, '.env'), `TELEGRAM_BOT_TOKEN=${world.api.addBot().token}`);
  const env = { ...world.env, TELEGRAM_STATE_DIR: dir };
  const { pid } = spawn('claude', cc.claude.args, { env, stdio: 'ignore' });
  await waitFor(() => existsSync(join(dir, 'bot.pid')));
  expect(await findUnwatched(loadSettings(world.env))).toEqual([{ name: 'my-shop', dir, pid }]);
});

test('the worker that has the session’s conversation is no thief, and a restart resumes its conversation', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  const front = cc.claude;
  cc.transcript.answer();
  const worker = await cc.start({ args: ['bg-spare'] });
  cc.setStatus('idle', { kind: 'bg', jobId: 'job' });
  expect(await world.states()).toBe('POLLER_STOLEN');
  world.writeFile('.claude/jobs/job/state.json', JSON.stringify({ movedFromSessionId: front.sessionId }));
  world.useScript('echo $WATCHDOG_CONVERSATION_ID > ~/resumed');
  await world.run(['restart', 'cc']);
  expect([await world.states(), readFileSync(join(world.home, 'resumed'), 'utf8')]).toEqual([
    'HEALTHY',
    `${front.sessionId}\n`,
  ]);
  cc.transcript.answer();
  world.useShippedScript();
  await world.run(['restart', 'cc']);
  expect([isAlive(front.pid), isAlive(worker.pid), cc.claude.sessionId]).toEqual([false, false, worker.sessionId]);
});
