import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { CLI_PATH } from '../support/cli.ts';
import { MINUTE, setUp } from '../support/watchdog.ts';
import { signal } from '../support/world.ts';

const hasPromtool = !spawnSync('promtool', ['--version']).error;

test('every command has help with examples', async () => {
  const world = await setUp();
  const names = [...(await world.run(['--help'])).stdout.matchAll(/^ {2}(?!help|mcp-watchdog)([a-z][\w-]+) {2}/gm)].map(
    ([, name]) => name,
  );
  expect(names).toHaveLength(14);
  for (const name of names)
    expect((await world.run(['help', name])).stdout, name).toMatch(/Examples:\n +.*mcp-watchdog/);
});

test('mistakes get one plain line', async () => {
  const world = await setUp();
  expect(await world.run(['tick'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`looked in ${world.home}/.claude/channels`),
  });
  world.addSession('work');
  for (const [args, env, line] of [
    [['pause', 'wrok'], {}, /^There is no session "wrok". Did you mean "work"\?.*\n$/],
    [['history', '--since', 'ever'], {}, /^--since is "ever"; it must be.*\n$/],
    [['tick'], { WATCHDOG_ACTION: 'x' }, /^WATCHDOG_ACTION is "x".*\n$/],
  ]) {
    expect(await world.run(args, env)).toMatchObject({ code: 1, stderr: expect.stringMatching(line) });
  }
});

test('a dry run shows what would happen and changes nothing', async () => {
  const world = await setUp();
  Object.assign(world.env, { WATCHDOG_ACTION: 'restart', WATCHDOG_STARTUP_GRACE: '0' });
  world.addSession();
  const restarts = world.useScript();
  await world.tick();
  const state = readFileSync(world.stateFile, 'utf8');
  expect((await world.run(['tick', '--dry-run'])).stdout).toMatch(
    /Would send:\n🔴 .cc. CLAUDE_DEAD.*Would try a restart/s,
  );
  expect([readFileSync(world.stateFile, 'utf8'), world.told(), restarts()]).toEqual([state, [], []]);
});

test('status: colour only on a terminal, an overdue tick at the top, and Nagios codes', async () => {
  const world = await setUp();
  const nagios = async (env) => world.run(['status', '--nagios'], env).then(({ code, stdout }) => `${code} ${stdout}`);
  const onTerminal = async (env) => {
    const command = `'${process.execPath}' '${CLI_PATH}' tick`;
    return (await execa('script', ['-qc', command, '/dev/null'], { env: { ...world.env, ...env }, extendEnv: false }))
      .stdout;
  };
  const cc = await world.startSession();
  expect(await onTerminal({})).toContain('\x1b[32mHEALTHY');
  expect(await onTerminal({ NO_COLOR: '1' })).toMatch(/^SESSION +STATE +DETAIL\s+cc +HEALTHY/);
  expect(await nagios()).toMatch(/^0 MCP-WATCHDOG OK - 1 session healthy \| .*\n$/);
  world.pass(9 * MINUTE);
  expect((await world.run(['status'])).stdout).toMatch(/^The last tick is overdue: it ran 9 min ago.*\nSESSION/);
  expect(await nagios()).toMatch(/^1 .*overdue/);
  await signal(cc.pollerPid, 'SIGKILL');
  expect(await nagios()).toMatch(/^2 .*cc PLUGIN_DEAD/);
  expect(await nagios({ WATCHDOG_ACTION: 'x' })).toMatch(/^3 .*WATCHDOG_ACTION/);
});

test('pause, resume, history and metrics tell one story', async () => {
  const world = await setUp();
  const metrics = join(world.home, 'watchdog.prom');
  Object.assign(world.env, { WATCHDOG_STARTUP_GRACE: '0', WATCHDOG_METRICS_FILE: metrics });
  const cc = world.addSession('cc');
  world.addSession('a"b');
  await world.run(['pause', '2h']);
  await world.tick(2);
  expect(world.told()).toEqual([]);
  await world.run(['resume', 'cc']);
  await world.tick();
  expect(world.texts()).toEqual([expect.not.stringContaining('a"b')]);
  expect(readFileSync(metrics, 'utf8')).toMatch(
    /session_fault\{session="cc",fault="CLAUDE_DEAD"\} 1\n.*session_paused\{session="a\\"b"\} 1\n/s,
  );
  expect(statSync(metrics).mode & 0o777).toBe(0o644);
  if (hasPromtool) execFileSync('promtool', ['check', 'metrics'], { input: readFileSync(metrics) });

  await cc.start();
  world.pass(30 * MINUTE);
  await world.tick();
  const { incidents, sessions } = JSON.parse((await world.run(['history', 'cc', '--json'])).stdout);
  expect(incidents).toMatchObject([{ session: 'cc', faults: ['CLAUDE_DEAD'], seconds: expect.closeTo(1800, -2) }]);
  expect(sessions[0].uptime).toBeLessThan(0.01);
  expect((await world.run(['history', '--since', '1h'])).stdout).toMatch(
    /a"b +CLAUDE_DEAD +3\d min, open.*cc +0\.\d\d% +1 incident +·+█+\n/s,
  );
});

test.runIf(hasPromtool)('the Prometheus rules fire when they should', () => {
  expect(
    spawnSync('promtool', ['test', 'rules', 'test/cli/prometheus-rules.test.yml'], { encoding: 'utf8' }),
  ).toMatchObject({ status: 0 });
});
