import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { setUp } from '../support/watchdog.ts';

async function withQuietSessions(names, config = '') {
  const world = await setUp();
  world.env.WATCHDOG_DISABLE += ',CLAUDE_DEAD';
  world.writeConfig(config);
  return { world, sessions: names.map((name) => world.addSession(name)) };
}

test('a table that matches no session and a missing start script are each told once, at once', async () => {
  const { world } = await withQuietSessions(['work'], 'action = "heal"\n[sessions.wrok]\naction = "notify"');
  await world.tick(2);
  expect(world.texts()).toEqual([
    expect.stringMatching(/\[sessions.wrok\].*Did you mean "work".*start-tg.sh is missing/s),
  ]);
  expect((await world.status()).warnings).toHaveLength(2);
});

test('a folder that vanishes is told through another bot, and the last one fails the tick', async () => {
  const { world, sessions } = await withQuietSessions(['cc', 'cc2']);
  await world.tick();
  rmSync(sessions[1].dir, { recursive: true });
  await world.tick(2);
  expect(world.texts()).toEqual([expect.stringContaining('Session cc2 is no longer watched')]);
  rmSync(sessions[0].dir, { recursive: true });
  expect(await world.run(['tick'])).toMatchObject({ code: 1, stderr: expect.stringContaining('ignore = true') });
  world.writeConfig('[sessions.cc]\nignore = true');
  await world.tick();
});

test('a typo in the settings is told once with its line, alerts go on, and repairs are held', async () => {
  const world = await setUp();
  world.env.WATCHDOG_STARTUP_GRACE = '0';
  const restarts = world.useScript();
  world.addSession();
  world.writeConfig('action = "restart"');
  await world.tick();
  world.writeConfig('action = "restart"\nremind_evry = "1h"');
  await world.tick(3);
  expect([
    world
      .texts()
      .join('\n')
      .match(/line 2|CLAUDE_DEAD/g)
      ?.sort(),
    restarts(),
  ]).toEqual([['CLAUDE_DEAD', 'line 2'], []]);
});
