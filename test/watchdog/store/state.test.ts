import { execFileSync } from 'node:child_process';
import { chownSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { CLI_PATH } from '../../support/cli.ts';
import { waitFor } from '../../support/wait.ts';
import { MINUTE, setUp } from '../../support/watchdog.ts';

async function withDeadSession(script) {
  const world = await setUp();
  Object.assign(world.env, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0' });
  return { world, cc: world.addSession(), restarts: world.useScript(script) };
}

test('overlapping ticks alert and restart once, and keep private files with no token', async () => {
  const { world, cc, restarts } = await withDeadSession();
  await Promise.all([1, 2, 3, 4].map(() => world.tick()));
  expect([world.told(), restarts()]).toEqual([['🔴 [cc] CLAUDE_DEAD'], ['1 cc']]);
  expect(statSync(world.stateDir).mode & 0o777).toBe(0o700);
  for (const file of readdirSync(world.stateDir).map((name) => join(world.stateDir, name))) {
    expect([file, statSync(file).mode & 0o777, readFileSync(file, 'utf8').includes(cc.bot.token)]).toEqual([
      file,
      0o600,
      false,
    ]);
  }
});

test('a tick killed while it sends and restarts loses no alert and repeats no restart', async () => {
  const { world, restarts } = await withDeadSession('sleep 5');
  await world.tick();
  world.api.fail({ with: 'hang', method: 'sendMessage', times: 1 });
  const { child, done } = world.spawn(['tick']);
  await waitFor(() => restarts().length > 0 && world.api.callsTo('sendMessage').length > 0);
  child.kill('SIGKILL');
  await done;
  await world.tick(2);
  expect([world.told(), restarts()]).toEqual([['🔴 [cc] CLAUDE_DEAD'], ['1 cc']]);
});

test('ticks killed at any moment leave a state that opens', async () => {
  const { world, restarts } = await withDeadSession();
  for (let delay = 40; delay < 400; delay += 45) {
    const { child, done } = world.spawn(['tick']);
    await sleep(delay);
    child.kill('SIGKILL');
    await done;
  }
  expect(await world.tick(2)).not.toContain('corrupt');
  expect([world.hasMarker(), restarts().length <= 1]).toEqual([true, true]);
});

test('a corrupt state is kept aside, and the marker prevents a second alert or restart', async () => {
  const { world, cc, restarts } = await withDeadSession('exit 1');
  await world.tick(3);
  const told = world.told();
  for (const garbage of ['', '{"version":1,"subjects":[]}']) {
    writeFileSync(world.stateFile, garbage);
    expect(await world.tick(2)).toContain('corrupt');
    expect(readFileSync(`${world.stateFile}.corrupt`, 'utf8')).toBe(garbage);
  }
  expect([world.told(), restarts().length]).toEqual([told, 1]);
  await cc.start();
  await world.tick();
  expect([world.told().at(-1), world.hasMarker()]).toEqual(['✅ [cc] MCP', false]);
});

test('a state from a later release is refused, not overwritten', async () => {
  const { world } = await withDeadSession();
  world.writeFile(world.stateFile, '{"version":3}');
  expect(await world.run(['tick'])).toMatchObject({ code: 1, stderr: expect.stringContaining('Upgrade mcp-watchdog') });
  expect(readFileSync(world.stateFile, 'utf8')).toBe('{"version":3}');
});

test('a reboot repeats neither the alert nor the restart', async () => {
  const { world, restarts } = await withDeadSession('exit 1');
  await world.tick(3);
  const told = world.told();
  world.editState(({ clock }) => Object.assign(clock, { bootId: 'before', uptime: 1e12, awake: 1e12 }));
  await world.tick(2);
  expect([world.told(), restarts().length]).toEqual([told, 1]);
});

test('after a suspend, silence is not held against a poller', async () => {
  const world = await setUp();
  await world.startSession('cc', { neverPolls: true });
  await world.tick();
  world.pass(480 * MINUTE, ['uptime', 'wall']);
  await world.tick(2);
  expect(world.told()).toEqual([]);
  world.pass(2 * MINUTE);
  await world.tick(2);
  expect(world.told()).toEqual(['🔴 [cc] MCP_STALE']);
});

const canMount = (() => {
  try {
    return !execFileSync('unshare', ['-rmpf', '--mount-proc', 'mount', '-t', 'tmpfs', 'x', '/dev/shm'], {
      stdio: 'pipe',
    }).length;
  } catch {
    return false;
  }
})();

test.runIf(canMount)('a full disk costs no alert, and brings no storm or restart loop', async () => {
  const { world, restarts } = await withDeadSession('exit 1');
  world.writeFile(join(world.stateDir, 'keep'), '');
  const script = `
    mount -t tmpfs x /dev/shm && mount -t tmpfs -o size=64k x "$1" || exit
    cat /dev/zero > "$1/filler" 2>/dev/null
    for tick in 1 2 3 4; do "$2" "$3" tick || exit; done
    rm "$1/filler"
    "$2" "$3" tick && ls "$1" /dev/shm/*`;
  const args = ['-rmpf', '--mount-proc', 'sh', '-c', script, 'sh', world.stateDir, process.execPath, CLI_PATH];
  const { stdout, stderr } = await execa('unshare', args, { env: world.env, extendEnv: false });
  expect([world.told(), restarts()]).toEqual([['🔴 [cc] CLAUDE_DEAD', '⚠️ [cc] Still'], ['1 cc']]);
  expect(stderr.match(/ENOSPC/g)).toHaveLength(1);
  expect(stdout).toMatch(/^\/dev\/shm\S+:\n\n.*alerted-cc.*state.json/s);
});

test('a pause outlasts a corrupt state', async () => {
  const { world, restarts } = await withDeadSession();
  await world.run(['pause', 'cc']);
  writeFileSync(world.stateFile, '');
  await world.tick(2);
  expect([world.told(), restarts()]).toEqual([[], []]);
});

test.runIf(process.getuid() === 0)('a tick by root with a user’s HOME is refused, and writes nothing', async () => {
  const { world } = await withDeadSession();
  chownSync(world.home, 54321, 54321);
  const before = readdirSync(world.home, { recursive: true });
  expect(await world.run(['tick'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Run this as that user'),
  });
  expect(readdirSync(world.home, { recursive: true })).toEqual(before);
});
