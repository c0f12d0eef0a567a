import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { createBotWorld } from './bot-world.ts';

let at: Awaited<ReturnType<typeof createBotWorld>>;
beforeEach(async () => {
  at = await createBotWorld();
  at.world.addSession('cc');
});
afterEach(() => at.world.cleanup());

const MINUTE = 60_000;

test('the bot answers while no file can be written, and keeps its orders again afterwards', async () => {
  const { child, output } = await at.start();
  const limitFiles = (bytes: string) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
  limitFiles('0');
  expect(await at.ask('/status')).toContain('[cc]');
  expect(await at.ask('/help')).toContain('/restart');
  limitFiles('unlimited');
  expect(await at.ask('/pause')).toMatch(/^Paused/);
  expect(at.texts()).toHaveLength(3);
  expect(output.stderr.match(/in memory only|on disk again/g)).toEqual(['in memory only', 'on disk again']);
});

test.each([20, -20])('with the host’s clock %i minutes off, a command’s age is Telegram’s', async (minutes) => {
  const preload = at.world.writeFile(
    'clock.cjs',
    `const { now } = Date; Date.now = () => now() + ${minutes * MINUTE};`,
  );
  await at.start({ NODE_OPTIONS: `--require=${preload}` });
  expect(await at.ask('/pause')).toMatch(/^Paused/);
  expect(await at.ask('/resume', /./, { date: Math.floor((Date.now() - 8 * MINUTE) / 1000) })).toMatch(/waited 8 min/);
});

test('overdue ticks are told once, also across a restart, and so is their return', async () => {
  const { world, hear } = at;
  await world.run(['tick']);
  const file = join(world.stateDir, 'mcp-watchdog-state.json');
  const state = JSON.parse(readFileSync(file, 'utf8'));
  state.lastTickAt -= 10 * MINUTE;
  state.clock.awake -= 10 * MINUTE;
  writeFileSync(file, JSON.stringify(state));
  async function runBot(until: (stderr: string) => unknown) {
    const { child, done, output } = await at.start();
    await waitFor(() => until(output.stderr));
    child.kill('SIGTERM');
    await done;
  }
  await runBot((stderr) => stderr.includes('is not watching'));
  await runBot(() => at.ask('/cancel'));
  await world.run(['pause']);
  await world.run(['tick']);
  await Promise.all([hear(/watching again/), at.start()]);
  expect(at.texts()).toEqual([
    expect.stringMatching(/^🔴 .* is not watching\nThe last tick ran 10 min ago.*\/doctor$/),
    'No task or login is running.',
    expect.stringMatching(/^✅ .* is watching again$/),
  ]);
});

test('mistakes in the config file leave the commands working', async () => {
  const { world, ask } = at;
  world.writeConfig('remind_evry = "1h"\n[bot.tasks.news]\ntool = []');
  await at.start();
  expect(await ask('/status')).toMatch(/remind_evry.*Tasks are off.*Did you mean "tools".*\[cc\]/s);
  expect(await ask('/news')).toMatch(/There is no \/news/);
  world.writeConfig('[[[');
  expect(await ask('/pause cc')).toMatch(/^Paused cc/);
});

test('/logs reads the journal, or the history where there is none, and /doctor checks the set-up', async () => {
  const { world, ask } = at;
  const entry = (MESSAGE: string) => JSON.stringify({ __REALTIME_TIMESTAMP: '1800000000000000', MESSAGE });
  world.writeFile('own-bin/journalctl', '#!/bin/sh\ncat ~/journal', 0o755);
  await at.start({ PATH: `${world.home}/own-bin:${world.env.PATH}`, WATCHDOG_TIMEZONE: 'Asia/Tokyo' });
  world.env.WATCHDOG_STARTUP_GRACE = '0';
  await at.alert();
  expect(await ask('/logs')).toMatch(/own record.*\[cc\] CLAUDE_DEAD; open for/s);
  world.writeFile('journal', ['[cc] second', '[other] unrelated', '[cc] first'].map(entry).join('\n'));
  expect(await ask('/logs cc')).toMatch(/^(15 Jan )?17:00 \[cc\] first\n(15 Jan )?17:00 \[cc\] second$/);
  expect(await ask('/doctor')).toMatch(/CLAUDE_DEAD/);
});
