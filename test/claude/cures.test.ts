import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { type Bot, OWNER_ID } from '../support/bot-api.ts';
import { CLI_PATH } from '../support/cli.ts';
import { waitFor } from '../support/wait.ts';
import { type Rig, startRig } from './rig.ts';

const CHANNEL = ['--channels', 'plugin:telegram@claude-plugins-official'];
const TOO_LONG = {
  status: 400,
  type: 'invalid_request_error',
  message: 'prompt is too long: 250000 tokens > 200000 maximum',
};
const PATIENCE = 40_000;
let rig: Rig;
let bot: Bot;

const watchdog = (command: string) =>
  rig.run([process.execPath, CLI_PATH, command], {
    WATCHDOG_BOT_TOKEN: bot.token,
    WATCHDOG_CHAT_ID: OWNER_ID,
    WATCHDOG_INPUT_WAIT: '0',
    // The rig has no Telegram plugin, and a channel needs a real login.
    WATCHDOG_DISABLE: 'PLUGIN_DEAD,CHANNEL_OFF,LOW_MEMORY',
  });

beforeEach(async () => {
  rig = await startRig();
  bot = rig.api.addBot();
  rig.write('.claude/settings.json', { permissions: { defaultMode: 'default' } });
  watchdog('bot').catch(() => {});
  await waitFor(() => bot.isPolled);
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail' || process.env.SHOW_CHAT) {
    const chat = bot.sent.map((message) => `${message.text}\n[${labels(message)}]`);
    console.log(chat.join('\n\n'), await rig.screen().catch(() => ''));
  }
  await rig.close();
});

const buttons = (message) => message.replyMarkup?.inline_keyboard.flat() ?? [];
const labels = (message) => buttons(message).map(({ text }) => text);
const exists = (path: string) => existsSync(join(rig.project, path));
const shows = (text: string) => waitFor(async () => (await rig.screen()).includes(text), PATIENCE);
const modelHears = (text: string) =>
  waitFor(() => rig.model.requests.some(({ messages }) => JSON.stringify(messages).includes(text)), PATIENCE);

/** Does something, and returns the first later message that matches. */
function hear(pattern: RegExp, action: () => unknown, meanwhile = async () => {}) {
  const from = bot.sent.length;
  action();
  const find = () => bot.sent.slice(from).find(({ text }) => pattern.test(text));
  return waitFor(() => find() ?? meanwhile().then(find), PATIENCE);
}
const ask = (text: string, pattern: RegExp) => hear(pattern, () => bot.pushMessage(text));
const tickUntil = (pattern: RegExp) =>
  hear(
    pattern,
    () => {},
    async () => void (await watchdog('tick')),
  );

function press(message, label: string) {
  const button = buttons(message).find(({ text }) => text.startsWith(label));
  expect(button, `${label} among ${labels(message)}`).toBeDefined();
  bot.pushCallback(button.callback_data, message);
}

async function chooseLast(message, label: string) {
  press(message, label);
  await waitFor(() => message.text.includes(`Chosen: ${label}`), PATIENCE);
}

test('a permission is given by its button, which does nothing to the next one that looks the same', async () => {
  const command = { tool: 'Bash', input: { command: 'mkdir -p made' } };
  rig.model.script('MAKE', command, { tool: 'Bash', input: { command: 'rmdir made' } }, command);
  await rig.startClaude({}, CHANNEL);
  await ask('/type cc MAKE', /Entered/);
  const alert = await tickUntil(/NEEDS_INPUT.*mkdir -p made/s);
  const asSent = { ...alert };
  await chooseLast(alert, 'Yes');
  await shows('rmdir made');
  expect(exists('made')).toBe(true);
  await chooseLast(await ask('/screen cc', /rmdir made.*proceed/s), 'Yes');
  await waitFor(async () => !exists('made') && (await rig.screen()).includes('proceed?'), PATIENCE);

  const present = await hear(/no longer open.*proceed/s, () => press(asSent, 'Yes'));
  await chooseLast(present, 'No');
  await tickUntil(/^✅/);
  expect(exists('made')).toBe(false);
});

test('a question of two steps is answered by a button and a typed line, in a narrow pane', async () => {
  const question = (header: string, ...choices: string[]) => ({
    question: `Which ${header}?`,
    header,
    multiSelect: false,
    options: choices.map((label) => ({ label, description: `It is ${label}` })),
  });
  const questions = [question('colour', 'Red', 'Blue'), question('size', 'Small', 'Large')];
  rig.model.script('ASK', { tool: 'AskUserQuestion', input: { questions } });
  await rig.startClaude({}, CHANNEL);
  await rig.tmux('resize-window', '-t', '=cc:', '-x', '40', '-y', '24');
  await ask('/type cc ASK', /Entered/);
  const alert = await tickUntil(/NEEDS_INPUT.*Which colour\?/s);
  expect(labels(await hear(/Which size\?/, () => press(alert, 'Blue')))).toContain('Large');
  await chooseLast(await ask('/type cc 2 metres; "or so"', /Submit answers/), 'Submit answers');
  await modelHears('2 metres;');
  expect(JSON.stringify(rig.model.requests.at(-1).messages.at(-1))).toMatch(/Which colour\?[^?]*Blue/);
});

test('a plan is shown, and approved with the option that was pressed', async () => {
  const writePlan = ({ messages, system }) => {
    const [file_path] = /\/[\w/.-]+\/plans\/[\w-]+\.md/.exec(JSON.stringify([messages, system]));
    return { tool: 'Write', input: { file_path, content: '# Plan\n1. Paint the shed\n' } };
  };
  rig.model.script('PLAN', writePlan, { tool: 'ExitPlanMode', input: {} }, { text: 'Painting' });
  await rig.startClaude({}, [...CHANNEL, '--permission-mode', 'plan']);
  await ask('/type cc PLAN', /Entered/);
  await chooseLast(await tickUntil(/NEEDS_INPUT.*Paint the shed/s), 'Yes, manually approve edits');
  await shows('Painting');
  expect(await rig.screen()).not.toMatch(/(plan|auto) mode on|accept edits on/);
});

test('the trust dialog, whose default is to exit, is answered from its alert', async () => {
  rig.write('.claude.json', { hasCompletedOnboarding: true, hasSeenAutoDefaultNudge: true, theme: 'dark' });
  const pid = await rig.launchClaude({}, CHANNEL);
  await shows('I trust this folder');
  await chooseLast(await tickUntil(/NEEDS_INPUT.*trust/is), 'Yes, I trust this folder');
  await waitFor(() => rig.registry(pid).status === 'idle', PATIENCE);
});

test('a full context is compacted, and then cleared after one more question', async () => {
  rig.model.script('BLOAT', TOO_LONG);
  const pid = await rig.startClaude({ DISABLE_AUTO_COMPACT: '1' }, CHANNEL);
  const { sessionId } = rig.registry(pid);
  await ask('/type cc hello', /Entered/);
  await shows('● ok');
  await ask('/type cc BLOAT', /Entered/);
  const alert = await tickUntil(/CONTEXT_FULL/);

  rig.model.script('BLOAT', { text: 'A summary' });
  await hear(/compact/i, () => press(alert, 'Compact'));
  await shows('Compacted');
  const question = await hear(/./, () => press(alert, 'Clear'));
  expect(rig.registry(pid).sessionId).toBe(sessionId);
  press(question, 'Yes, clear it');
  await waitFor(() => rig.registry(pid).sessionId !== sessionId, PATIENCE);
  await tickUntil(/^✅/);
});

test('/login sends the address, deletes a wrong code, reports the failure and leaves no process', async () => {
  await rig.startClaude({}, CHANNEL);
  await watchdog('tick');
  const address = await ask('/login cc', /https:\/\//);
  expect(buttons(address)[0].url).toMatch(/^https:\/\/\S+\/oauth\/authorize\?\S/);
  await ask('made-up-code#made-up-state', /^Not logged in/);
  expect(JSON.stringify([bot.sent, bot.received.get(OWNER_ID)])).not.toContain('made-up-code');
  expect((await rig.run(['ps', 'axww'])).stdout).not.toContain('auth login');
  expect(existsSync(join(rig.home, '.claude/.credentials.json'))).toBe(false);
});
