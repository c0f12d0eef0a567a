import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { createBotWorld, labels } from './bot-world.ts';

let at: Awaited<ReturnType<typeof createBotWorld>>;
beforeEach(async () => {
  at = await createBotWorld();
  at.world.env.WATCHDOG_INPUT_WAIT = '0';
});
afterEach(() => at.world.cleanup());

const GROUP = -1_001_234_567_890;
const steps = [
  { question: 'Which <b>colour</b>? ghp_0123456789abcdefghij', options: ['Red', 'Blue'] },
  { question: 'Which size?', options: ['Small'], textField: 'Type something else' },
];

test('a dialog is answered step by step from its alert, and only while it is open', async () => {
  const { world, bot, press, ask } = at;
  const [cc, { output }] = await Promise.all([world.startSession('cc', { tmux: true }), at.start()]);
  cc.setStatus('waiting', { steps });
  const alert = await at.alert();
  expect(alert.text).toMatch(/NEEDS_INPUT.*Which <b>colour<\/b>\? \[secret\]/s);
  const [{ type, offset }] = alert.args.entities;
  expect([type, alert.text.slice(offset, offset + 5)]).toEqual(['pre', 'Which']);
  expect(labels(alert).slice(0, 2)).toEqual([['Red'], ['Blue']]);
  const asSent = { ...alert };

  bot.pushUpdate({
    callback_query: {
      id: '1',
      from: { id: OWNER_ID },
      data: alert.replyMarkup.inline_keyboard[0][0].callback_data,
      message: { ...bot.describe(alert), forward_origin: { type: 'hidden_user' } },
    },
  });
  await at.hear(/forwarded/);
  const next = await press(alert, 'Blue');
  await waitFor(() => alert.edits.length > 0);
  expect([alert.text, labels(alert)]).toEqual([`${asSent.text}\n\n✔ Chosen: Blue`, undefined]);
  expect(next.text).toMatch(/\/type cc <text>.*Which size\?/s);
  expect((await press(asSent, 'Red')).text).toMatch(/no longer open.*Which size\?/s);
  expect(await ask('/type CC extra  large')).toMatch(/^\[cc\] Entered/);

  cc.setStatus('waiting', { steps });
  await waitFor(async () => (await cc.screen()).includes('Red'));
  const again = await press(asSent, 'Red');
  expect(again.text).toMatch(/no longer open.*Which <b>colour/s);
  await press(again, 'Esc');
  expect(cc.submitted).toEqual(['chose Blue', 'answered extra  large', 'cancelled']);

  const files = readdirSync(world.stateDir, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const stored = files.map((each) => readFileSync(join(each.parentPath, each.name), 'utf8')).join();
  expect(stored + output.stderr).not.toMatch(/Which|Blue|large/);
  expect(output.stderr).toContain('[cc] a dialog was answered from Telegram');
});

test('/screen and /type, with an Esc button that ends only the turn that it was shown for', async () => {
  const { world, bot, press, ask } = at;
  const [cc] = await Promise.all([world.startSession('cc', { tmux: true }), world.startSession('bare'), at.start()]);
  await ask('/screen', /Which session/);
  const screen = await press(bot.sent.at(-1), 'cc');
  expect([screen.text, labels(screen)]).toEqual([expect.stringContaining('Claude Code'), [['Refresh', 'Esc']]]);

  expect(await ask('/type cc /model opus')).toMatch(/Entered.*\/model opus/s);
  expect(await ask('/type cc !id')).toMatch(/not done.*shell command/);
  expect(await ask('/type cc one\ntwo')).toMatch(/not done.*line break/);
  expect(await ask('/type cc')).toMatch(/^Write it as: \/type <session> <text>/);
  expect(await ask('/type bare hello')).toMatch(/does not run in a tmux pane/);
  expect(cc.submitted).toEqual(['/model opus']);

  cc.setStatus('busy');
  expect(await ask('/status cc')).toMatch(/\[cc\] HEALTHY, busy$/);
  expect((await press(screen, 'Esc')).text).toMatch(/has moved on/);
  expect(cc.keys).not.toContain('\x1b');
  bot.pushCallback(screen.replyMarkup.inline_keyboard[0][0].callback_data, screen);
  await waitFor(() => screen.text.includes('esc to interrupt'));
  expect((await press(screen, 'Esc')).text).toMatch(/Pressed Esc/);
  expect(cc.keys).toContain('\x1b');
});

test('screens, dialogs and typing are only for an owner whom the session allows, in private', async () => {
  const { world, api, bot, ask, press } = at;
  api.addChat({ id: GROUP });
  api.addChat({ id: 777 });
  world.writeConfig(`[bot]\nowners = [555]\n[sessions.team]\nchat_id = ${GROUP}\n[sessions.friend]\nchat_id = 777`);
  const [cc, ...others] = await Promise.all([
    world.startSession('cc', { tmux: true }),
    world.startSession('team', { tmux: true }),
    world.startSession('friend', { tmux: true, allowFrom: [777] }),
  ]);
  await at.start();
  for (const session of [cc, ...others]) session.setStatus('waiting', { steps });
  await at.alert();
  const [mine, ...theirs] = [OWNER_ID, GROUP, 777].map((id) => bot.sent.find(({ chatId }) => chatId === id));
  for (const alert of theirs) {
    expect(alert.text).toContain('NEEDS_INPUT');
    expect([alert.text.includes('colour'), labels(alert)]).toEqual([false, [['Pause 1 h']]]);
  }

  for (const command of ['/screen cc', '/type cc hello', '/login cc']) {
    expect(await ask(command, /./, { chatId: GROUP })).toMatch(/only in your private chat/);
    expect(await ask(command, /./, { fromId: 555 })).toMatch(/allowFrom/);
  }
  expect(await ask('/restart cc new force', /./, { fromId: 555 })).toMatch(/allowFrom/);
  expect((await press({ ...mine, chatId: 555 }, 'Red', 555)).text).toMatch(/allowFrom/);
  expect(cc.keys).toBe('');
});

test('a start-up dialog is answered from /screen', async () => {
  const [cc] = await Promise.all([at.world.startSession('cc', { tmux: true, dialog: 'trust' }), at.start()]);
  await waitFor(async () => (await cc.screen()).includes('No, exit'));
  await at.ask('/screen');
  const [screen] = at.bot.sent;
  expect(labels(screen)).toEqual([['No, exit'], ['Yes, I trust this folder'], ['Refresh', 'Esc']]);
  at.bot.pushCallback(screen.replyMarkup.inline_keyboard[1][0].callback_data, screen);
  await waitFor(() => screen.text.endsWith('✔ Chosen: Yes, I trust this folder'));
  await cc.waitUntilPolling();
});

test('a dialog outside tmux gets its cause in place of buttons', async () => {
  const [cc] = await Promise.all([at.world.startSession('cc'), at.start()]);
  cc.setStatus('waiting');
  const alert = await at.alert();
  expect(alert.text).toMatch(/cannot be answered from here, because claude does not run in a tmux pane\.$/);
  expect([alert.text.includes('/screen'), labels(alert)]).toEqual([false, [['Pause 1 h']]]);
});

test('a full context offers Compact, and Clear after one more question', async () => {
  const { world, press } = at;
  const [cc] = await Promise.all([world.startSession('cc', { tmux: true }), at.start()]);
  cc.transcript.apiError('contextFull');
  const alert = await at.alert();
  await press(alert, 'Compact');
  const question = await press(alert, 'Clear');
  expect(cc.submitted).toEqual(['/compact']);
  const asSent = { ...question };
  await press(question, 'Yes, clear it');
  expect([cc.submitted, labels(question)]).toEqual([['/compact', '/clear'], undefined]);

  cc.transcript.answer('fine');
  expect((await press(asSent, 'Yes, clear it')).text).toMatch(/is over; nothing was done/);
  expect(cc.submitted).toHaveLength(2);
});

test('a passing API error offers Carry on, which does nothing once the session has moved on', async () => {
  const { world, press } = at;
  const [cc] = await Promise.all([world.startSession('cc', { tmux: true }), at.start()]);
  cc.transcript.channelPrompt();
  cc.transcript.apiError('overloaded');
  const alert = await at.alert();
  expect((await press(alert, 'Carry on')).text).toMatch(/Asked Claude to carry on/);
  cc.setStatus('waiting', { steps: steps.slice(1) });
  expect((await press(alert, 'Carry on')).text).toMatch(/has moved on/);
  expect(cc.submitted).toEqual([expect.stringMatching(/^Carry on with the last Telegram message/)]);
});
