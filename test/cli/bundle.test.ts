import { chownSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import Module from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../support/watchdog.ts';

const filesUnder = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

/** The text of each file that a command has loaded by the time it exits. */
async function loadedBy(world, args, stdin) {
  const script = "process.on('exit', () => require('fs').writeSync(1, Object.keys(require.cache).slice(1).join()));";
  const { stdout } = await world.run(args, { NODE_OPTIONS: `-r ${world.writeFile('list.cjs', script)}` }, stdin);
  return stdout.split(',').map((file) => readFileSync(file, 'utf8'));
}

test('a healthy tick loads a few files and none of the large libraries, and a hook no schemas', async () => {
  const world = await setUp({ coldStarts: true });
  await world.startSession();
  await world.tick();
  const tick = await loadedBy(world, ['tick', '--recheck']);
  expect(tick.length).toBeLessThanOrEqual(5);
  for (const sign of ['photostructure/sqlite', 'jsonrpc', 'llhttp', 'ExecaError', 'CommanderError', 'ZodEmail']) {
    expect(tick.join().includes(sign), sign).toBe(false);
  }
  expect((await loadedBy(world, ['hook'], '{}')).join().includes('ZodType')).toBe(false);
});

test.runIf(Module.enableCompileCache)('a damaged compile cache does not stop a tick', async () => {
  const world = await setUp({ coldStarts: true });
  await world.startSession();
  await world.tick(2);
  const cached = filesUnder(join(world.home, '.cache/mcp-watchdog')).filter((file) => statSync(file).size > 20_000);
  expect(cached).not.toEqual([]);
  for (const file of cached) writeFileSync(file, readFileSync(file).fill(0, 8192, 12_288));
  expect(await world.tick(2)).toBe('');
});

test.runIf(process.geteuid() === 0)('a tick by root leaves the home of a user as it was', async () => {
  const world = await setUp({ coldStarts: true });
  await world.startSession();
  await world.tick();
  rmSync(join(world.home, '.cache/mcp-watchdog'), { recursive: true, force: true });
  for (const file of [world.home, ...filesUnder(world.home)]) chownSync(file, 54321, 54321);
  const describeHome = () => filesUnder(world.home).map((file) => `${file} ${statSync(file).ctimeMs}`);
  const before = describeHome();
  const { code, stderr } = await world.run(['tick', '--recheck']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('belongs to another user')]);
  expect(describeHome()).toEqual(before);
});
