import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { installHooks } from '../../src/setup/hooks.ts';
import { listFolder } from '../../src/system/files.ts';
import { tagged } from '../progress/payloads.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { claudeBinary, installPackage } from './install.ts';
import { type Rig, startRig } from './rig.ts';

const folder = mkdtempSync(join(tmpdir(), 'packed-'));
let entry: string;
let rig: Rig;

beforeAll(async () => {
  [entry] = await Promise.all([installPackage(folder), claudeBinary()]);
});
afterAll(() => rmSync(folder, { recursive: true }));
beforeEach(async () => {
  rig = await startRig();
  rig.write('.claude/settings.json', { permissions: { defaultMode: 'default', allow: ['Bash(sh wait-for:*)'] } });
  rig.write('project/wait-for', 'until [ -e "$1" ]; do sleep 0.1; done');
  rig.write('project/config.ts', 'const SECRET = 1;\n'.repeat(1000));
  installHooks(join(rig.home, '.claude'), [process.execPath, entry]);
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail' || process.env.SHOW_CARDS) {
    console.log(
      rig.api.sent.map(({ versions }) => versions),
      await rig.screen().catch(() => ''),
    );
  }
  await rig.close();
});

// Channels need a real login, so the tag that Claude Code would add is typed.
const sendFromTelegram = (text: string) => rig.type(tagged(OWNER_ID, text).replaceAll('\n', ' '));
const shows = (pattern: RegExp) => waitFor(() => pattern.test(rig.api.sent.at(-1)?.text ?? ''), 40_000);
const until = (file: string, description: string) => ({
  tool: 'Bash',
  input: { command: `sh wait-for ${file}`, description },
});
const release = (file: string) => rig.write(`project/${file}`, '');
const agent = (description: string, prompt: string, more = {}) => ({
  tool: 'Agent',
  input: { description, prompt, subagent_type: 'general-purpose', ...more },
});
const after = (pattern: RegExp, reply) => () => shows(pattern).then(() => reply);

async function expectNothingLeft(cards = 1) {
  await waitFor(async () => !(await rig.run(['ps', 'axww'])).stdout.includes('card-writer'));
  expect(listFolder(join(rig.home, '.local/state/mcp-watchdog/progress'))).toEqual([]);
  expect(rig.api.sent).toHaveLength(cards);
  expect(JSON.stringify(rig.api.calls)).not.toMatch(/SECRET|wait-for/);
}

test('tools, a foreground agent and a message sent mid-turn share one card', async () => {
  const read = { tool: 'Read', input: { file_path: join(rig.project, 'config.ts') } };
  const copy = agent('Copy Agent', 'COPY', { run_in_background: false });
  rig.model.script('WORK', read, after(/📖 Read config\.ts/, copy));
  rig.model.script('COPY', until('copied', 'Draft the copy'));
  await rig.startClaude({ CLAUDE_CODE_FORK_SUBAGENT: '0' });
  await rig.type('typed in the terminal');
  await waitFor(async () => /● ok/.test(await rig.screen()));
  await sendFromTelegram('WORK');
  await shows(/#3 .*💻 Bash Draft the copy\n👤 Copy Agent · 0:[1-5]\d/s);
  await sendFromTelegram('one more thing');
  release('copied');
  await shows(/Done · 3 tools · 1 agent/);
  await expectNothingLeft();
  expect(await rig.screen()).not.toMatch(/hook/i);
});

test('background agents stay after Stop, each until it ends', async () => {
  rig.model.script('WORK', agent('Research Agent', 'RESEARCH'), agent('QA Agent', 'CHECK'));
  rig.model.script('RESEARCH', until('found', 'Search'));
  rig.model.script('CHECK', until('checked', 'Check'));
  await rig.startClaude();
  await sendFromTelegram('WORK');
  await shows(/background.*🤖 BG: Research Agent, QA Agent/s);
  release('found');
  await shows(/background.*🤖 BG: QA Agent/s);
  release('checked');
  await shows(/Done · 4 tools · 2 agents/);
  await expectNothingLeft();
  expect(rig.api.sent[0].versions.filter((text) => text.includes('Done'))).toHaveLength(1);
});

test('an approval shows until it is given, and Esc ends the card', async () => {
  const guarded = { tool: 'Bash', input: { command: 'touch made; sh wait-for never', description: 'Make a file' } };
  rig.model.script('WORK', guarded);
  await rig.startClaude();
  await sendFromTelegram('WORK');
  await shows(/waiting for your approval/);
  await waitFor(async () => (await rig.screen()).includes('1. Yes'));
  // The CLI ignores a key that comes just after the dialog has opened.
  await waitFor(() => rig.press('Enter').then(async () => !(await rig.screen()).includes('1. Yes')));
  await shows(/Thinking… #1/);
  await rig.press('Escape');
  await shows(/interrupted/);
  await expectNothingLeft();
});

test('a message that waits for the turn to end goes on in the same card', async () => {
  const isQueued = async () => (await rig.screen()).includes('queued');
  rig.model.script('FIRST', () => waitFor(isQueued).then(() => ({ text: 'ok' })));
  rig.model.script('SECOND', after(/Done/, until('second', 'Second job')));
  await rig.startClaude();
  await sendFromTelegram('FIRST');
  await shows(/Thinking/);
  await sendFromTelegram('SECOND');
  await shows(/Second job/);
  release('second');
  await shows(/Done · 1 tool/);
  await expectNothingLeft();
});

test('an API error and a killed claude each end their card', async () => {
  rig.model.script('FAIL', { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low' });
  rig.model.script('WORK', until('never', 'Long job'));
  const pid = await rig.startClaude();
  await sendFromTelegram('FAIL');
  await shows(/Failed: billing/);
  await sendFromTelegram('WORK');
  await shows(/Long job/);
  await rig.run(['sh', '-c', `kill -KILL ${pid}`]);
  await shows(/interrupted: the Claude session ended/);
  await expectNothingLeft(2);
});

test('print mode, which exits before its Stop hook runs, ends as done', async () => {
  rig.model.script('WORK', after(/Thinking/, { tool: 'Read', input: { file_path: join(rig.project, 'config.ts') } }));
  await rig.run(['claude', '-p', tagged(OWNER_ID, 'WORK')]);
  await shows(/Done/);
  await expectNothingLeft();
});
