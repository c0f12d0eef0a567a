import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { flagsForLastMode } from '../../../../src/watchdog/act/repair/permission-mode.ts';
import { scratchFolder } from '../../../support/scratch.ts';

const SKIP = '--dangerously-skip-permissions';
const ALLOW = '--allow-dangerously-skip-permissions';
const prompt = (at, permissionMode) => ({ type: 'user', timestamp: new Date(at).toISOString(), permissionMode });
const note = (permissionMode) => ({ type: 'permission-mode', permissionMode });
const screen = (footer, said = '') => `${said}\n────────\n❯ \n────────\n  ${footer}\n`;

test.each([
  ['bypass that was kept', [SKIP], [prompt(20, 'bypassPermissions')], '', [SKIP]],
  [
    'bypass that was left',
    [SKIP],
    [prompt(20, 'bypassPermissions'), note('plan')],
    '',
    [ALLOW, '--permission-mode', 'plan'],
  ],
  [
    'a mode flag that was left',
    ['--permission-mode=auto'],
    [prompt(20, 'default')],
    '',
    ['--permission-mode', 'default'],
  ],
  ['an earlier run’s bypass', ['--verbose'], [prompt(5, 'default'), note('bypassPermissions')], '', ['--verbose']],
  [
    'a switch since the last prompt',
    [SKIP],
    [prompt(20, 'bypassPermissions')],
    screen('⏵⏵ auto mode on (shift+tab to cycle)'),
    [ALLOW, '--permission-mode', 'auto'],
  ],
  [
    'a footer that Claude quoted',
    ['--verbose'],
    [],
    screen('? for shortcuts', '⏵⏵ bypass permissions on'),
    ['--verbose'],
  ],
])('%s', (_, flags, lines, shown, expected) => {
  const folder = scratchFolder('mode-');
  const transcript = join(folder, 'conversation.jsonl');
  writeFileSync(transcript, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  expect(flagsForLastMode({ flags, transcript, startWall: 10, server: '' }, shown)).toEqual(expected);
});
