import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { readOrEmpty } from '../support/world/processes.ts';
import { signal } from '../support/world.ts';
import { createBotWorld, labels } from './bot-world.ts';

let at: Awaited<ReturnType<typeof createBotWorld>>;
beforeEach(async () => {
  at = await createBotWorld();
  at.world.env.WATCHDOG_STARTUP_GRACE = '0';
  at.world.writeFile('bin/start-tg.sh', 'echo "$1" >> ~/starts');
});
afterEach(() => at.world.cleanup());

const starts = () => readOrEmpty(join(at.world.home, 'starts'));
const rows = (message) => message.replyMarkup?.inline_keyboard;
const alert = () => at.alert();
const press = async (message, row: number, column: number) =>
  (await at.press(message, rows(message)[row][column].text)).text;

test('an alert’s buttons work until its incident is over', async () => {
  const cc = at.world.addSession('cc');
  await at.start();
  const message = await alert();
  expect(labels(message)).toEqual([['Restart', 'Pause 1 h']]);
  expect(await press(message, 0, 1)).toMatch(/^Paused cc/);
  await at.ask('/resume');

  at.bot.pushCallback(rows(message)[0][0].callback_data, message);
  expect(await press(message, 0, 0)).toMatch(/^Restarted cc/);
  await waitFor(() => at.bot.openCallbacks.size === 0);

  await cc.start();
  for (const column of [0, 1]) expect(await press(message, 0, column)).toMatch(/is over; nothing was done/);
  await at.world.run(['tick']);
  expect([at.bot.sent.at(-1).text[0], rows(at.bot.sent.at(-1))]).toEqual(['✅', undefined]);
  expect(await at.ask('/history')).toMatch(/1 incident .*\[cc\] CLAUDE_DEAD; .*restart by hand/s);

  await signal(cc.pollerPid, 'SIGKILL');
  expect((await alert()).text).toContain('PLUGIN_DEAD');
  for (const column of [0, 1]) expect(await press(message, 0, column)).toMatch(/is over; nothing was done/);
  expect(starts()).toBe('cc\n');
});

test('a message of many alerts has a row for each, with Restart only where it can help', async () => {
  const long = `long-${'长'.repeat(40)}`;
  at.world.addSession(long);
  await signal((await at.world.startSession('asleep')).claude.pid, 'SIGSTOP');
  (await at.world.startSession('revoked')).bot.revoke();
  await at.start();
  const message = await alert();
  expect(labels(message)).toEqual([
    ['Pause asleep 1 h'],
    [expect.stringMatching(/^Restart long-长+…$/), expect.stringMatching(/^Pause long-/)],
    ['Pause revoked 1 h'],
  ]);
  await press(message, 1, 0);
  expect(starts()).toBe(`${long}\n`);
});

test('no buttons where nobody would answer them', async () => {
  at.world.addSession('cc');
  const { child, done } = await at.start();
  const clear = at.api.fail({ with: 403, method: 'sendMessage', token: at.bot.token });
  const viaSession = await alert();
  expect([viaSession.token === at.bot.token, rows(viaSession)]).toEqual([false, undefined]);

  clear();
  child.kill('SIGKILL');
  await done;
  at.world.addSession('cc2');
  const withoutBot = await alert();
  expect([withoutBot.token, rows(withoutBot)]).toEqual([at.bot.token, undefined]);
});

test('a stopped session has a Start button, which does nothing once it has run again', async () => {
  const [cc] = await Promise.all([at.world.startSession('cc', { tmux: 'shell' }), at.start()]);
  await at.world.run(['tick']);
  await cc.quit();
  const notice = await alert();
  expect([notice.text, labels(notice)]).toEqual([expect.stringMatching(/STOPPED.*\/restart cc/s), [['Start']]]);
  expect(await press(notice, 0, 0)).toMatch(/^Restarted cc/);
  await cc.start();
  expect(await press(notice, 0, 0)).toMatch(/out of date/);
  expect(starts()).toBe('cc\n');
});
