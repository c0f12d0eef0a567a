import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readProcess } from '../../src/system/process.ts';
import { REASONS } from '../../src/terminal/lexicon.ts';
import { readScreen, waitForScreen } from '../../src/terminal/read.ts';
import { chooseOption, pressEscape, typeLine } from '../../src/terminal/type.ts';
import { waitFor } from '../support/wait.ts';
import { setUp } from '../support/watchdog.ts';
import { signal } from '../support/world.ts';

const TWO_STEPS = [
  { question: 'Which colour?', options: ['Red', 'Green', 'Blue'], textField: 'Something else' },
  { question: 'Which size?', options: ['Small', 'Large'], textField: 'Something else' },
];

async function start(options = {}) {
  const world = await setUp();
  const cc = await world.startSession('cc', { tmux: true, noPlugin: true, ...options });
  const claude = { ...readProcess(cc.claude.pid), configDir: join(world.home, '.claude') };
  const dialogAfter = async (old = undefined) => {
    const screen = await waitForScreen(claude, ({ dialog }) => dialog && dialog.id !== old?.id, 15_000);
    return screen.ok && screen.dialog;
  };
  return { world, cc, claude, dialogAfter };
}

test('text stays text, and two typists take turns', async () => {
  const { cc, claude } = await start();
  const lines = ['-t %9 "Enter" C-c #{pane_id} $HOME é 漢 ;', 'word '.repeat(60).trim()];
  const results = await Promise.all(lines.map((line) => typeLine(claude, line)));
  expect(results).toMatchObject([{ ok: true }, { ok: true, input: '' }]);
  expect(cc.submitted.sort()).toEqual(lines);
});

test.each([
  ['!rm -rf x', REASONS.shellMode],
  [' \u200b !ls', REASONS.shellMode],
  ['one\n!two', REASONS.controlCharacter],
  ['a\x1b[201~\r', REASONS.controlCharacter],
  ['a\u009b201~', REASONS.controlCharacter],
  ['\ufe0f!ls', REASONS.shellMode],
  [' ', REASONS.noText],
  ['\u200b', REASONS.noText],
  ['x'.repeat(800), REASONS.tooLong(799)],
])('text %# is refused before any pane is looked at', async (text, reason) => {
  expect(await typeLine({ pid: process.pid, start: 0, configDir: '' }, text)).toMatchObject({ ok: false, reason });
});

test('a question is answered step by step, by label or in its text field', async () => {
  const { cc, claude, dialogAfter } = await start();
  cc.setStatus('waiting', { waitingFor: 'input needed', steps: TWO_STEPS });
  const first = await dialogAfter();
  expect(await chooseOption(claude, first.id, 'Purple')).toMatchObject({ reason: REASONS.noSuchOption });
  expect(await chooseOption(claude, first.id, 'Something else')).toMatchObject({ reason: REASONS.needsText });
  expect(await chooseOption(claude, first.id, 'Green')).toMatchObject({ dialog: { question: 'Which size?' } });
  expect(await chooseOption(claude, first.id, 'Green')).toMatchObject({ kind: 'stale' });
  expect(await typeLine(claude, '1 metre')).toMatchObject({ ok: true, view: 'prompt' });
  expect(cc.submitted).toEqual(['chose Green', 'answered 1 metre']);
});

test('a later dialog that looks the same gets no key, and neither does one without a text field', async () => {
  const { cc, claude, dialogAfter } = await start();
  cc.setStatus('waiting', { at: Date.now() - 1000 });
  const first = await dialogAfter();
  cc.setStatus('waiting');
  expect((await dialogAfter(first)).question).toBe(first.question);
  expect(await chooseOption(claude, first.id, 'Yes')).toMatchObject({ kind: 'stale' });
  expect(await typeLine(claude, '1')).toMatchObject({ reason: REASONS.noTextField });
  expect(cc.keys).toBe('');
  expect(await pressEscape(claude)).toMatchObject({ view: 'prompt' });
});

test('a start-up dialog whose default is to exit is answered by label', async () => {
  const { cc, claude, dialogAfter } = await start({ dialog: 'trust' });
  const { id } = await dialogAfter();
  expect(await chooseOption(claude, id, 'Yes, I trust this folder')).toMatchObject({ view: 'prompt' });
  expect(cc.submitted).toEqual(['chose Yes, I trust this folder']);
});

test('text that does not show as typed is taken back, and never entered', async () => {
  const { cc, claude } = await start();
  cc.setStatus('idle', { pasteAs: '[Image #1]' });
  expect(await typeLine(claude, '/tmp/a.png')).toMatchObject({ reason: REASONS.notShown });
  expect([cc.keys.includes('\r'), await readScreen(claude)]).toMatchObject([false, { input: '' }]);
});

test('a synchronized neighbour gets no key, and stays synchronized', async () => {
  const { world, cc, claude } = await start();
  await world.tmux('split-window', '-d', '-t', '=cc:', 'head -n 1 > ~/neighbour');
  await world.tmux('set-option', '-w', '-t', '=cc:', 'synchronize-panes', 'on');
  await typeLine(claude, 'hello');
  const panes = await world.tmux('list-panes', '-t', '=cc:', '-F', '#{pane_synchronized}');
  expect([cc.submitted, panes.trim()]).toEqual([['hello'], '1\n1']);
});

test('a draft, a suspended claude and a person at the keyboard each stop the keys', async () => {
  const { world, cc, claude } = await start({ tmux: 'shell' });
  await cc.sendKeys('half typed');
  await waitForScreen(claude, ({ input }) => input === 'half typed', 15_000);
  expect(await typeLine(claude, 'hello')).toMatchObject({ reason: REASONS.draft });
  await signal(claude.pid, 'SIGSTOP');
  expect(await pressEscape(claude)).toMatchObject({ reason: REASONS.notForeground });
  spawn('script', ['-qc', 'tmux attach -t =cc', '/dev/null'], { env: { ...world.env, TERM: 'xterm' } });
  await waitFor(() => world.tmux('list-clients'));
  expect(await typeLine(claude, 'hello')).toMatchObject({ kind: 'in-use', reason: REASONS.attended });
  expect(cc.keys).toBe('half typed');
});

test('a tmux that does not answer is a reason to wait', async () => {
  const { world, claude } = await start();
  const server = Number(await world.tmux('display-message', '-p', '#{pid}'));
  await signal(server, 'SIGSTOP');
  const typed = await typeLine(claude, 'hello').finally(() => process.kill(server, 'SIGCONT'));
  expect(typed).toMatchObject({ kind: 'in-use', reason: REASONS.tmuxFailed('') });
});

test('a claude outside tmux is named as the cause', async () => {
  const { claude } = await start({ tmux: false });
  expect(await readScreen(claude)).toEqual({ ok: false, reason: REASONS.notInTmux });
});
