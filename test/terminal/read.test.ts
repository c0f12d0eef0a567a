import { describe, expect, test } from 'vitest';
import { readDisplay } from '../../src/terminal/read.ts';
import { toGrid } from '../../src/terminal/rows.ts';

const RULE = '─'.repeat(40);
const grey = (text) => `\x1b[38;5;248m${text}\x1b[39m`;
const dim = (text) => `\x1b[2m${text}\x1b[0m`;
const box = (...rows) => [grey(RULE), ...rows, grey(RULE), grey('  ? for shortcuts')];

/** A ‸ marks the terminal's cursor. */
function read(rows) {
  const row = rows.findIndex((text) => text.includes('‸'));
  const column = toGrid(rows[row] ?? '', 40, { row, column: 0 }).rows[0].text.indexOf('‸');
  return readDisplay(toGrid(rows.join('\n').replace('‸', ''), 40, { row, column }));
}
const labels = (rows) => read(rows).dialog.options.map(({ label }) => label);

describe('the input line', () => {
  test.each([
    ['empty', box('❯\u00a0‸'), ''],
    ['a draft', box('❯ half typed‸'), 'half typed'],
    ['a draft with the cursor at its start', box('❯ ‸half typed'), 'half typed'],
    ['a draft of one letter under the cursor', box('❯ ‸x'), 'x'],
    ['a draft in a colour with a 2 in it', box('❯ \x1b[38;2;2;90;2mgreen‸\x1b[39m'), 'green'],
    ['a wrapped draft', box('❯ /mcp reconnect', '  plugin:a:b‸'), '/mcp reconnect plugin:a:b'],
    ['a draft under an empty first line', box('❯ ', '  second‸'), 'second'],
    ['a hint after a command', box(`❯ /clear ‸${dim(' [name]')}`), '/clear'],
    ['a draft that has scrolled', ['─── ↑ 4 more ───', '  its end‸', RULE], '…its end'],
    ['shell mode', box('! ‸'), '!'],
    ['a dim placeholder', box(`❯ ‸S${dim('end a message')}`), ''],
    ['a grey placeholder that wraps', box('❯ ‸S\x1b[38;2;153;153;153mend a', '  message\x1b[39m'), ''],
    ['a placeholder with the cursor under the box', [...box(`❯ S${dim('end a message')}`), '‸'], ''],
    ['a placeholder without colours', [RULE, '❯ ‸Send a message', RULE], ''],
    ['a name in the border', ['─ a long name for a narrow pane ─', '❯ hi‸', RULE], 'hi'],
    ['a status line that looks like a box', [...box('❯ ‸'), `  ${RULE}`, '  ❯ main', `  ${RULE}`], ''],
    ['a line of the conversation', ['❯ hello', '', '● ok'], undefined],
  ])('%s', (_, rows, input) => expect(read(rows).input).toBe(input));
});

test.each([
  ['transcript', ['  ❯ 1. Quoted', RULE, '  Showing detailed transcript · ctrl+o…']],
  ['transcript', [RULE, '  dialog waiting · Sh…verbose']],
  ['agents', ['❯ ✻ Task  done', '', RULE, `❯ ‸d${grey('escribe a task for a new')}`, RULE]],
  ['prompt', ['  Trust this folder?', '  ❯ No, exit', '    Yes', '  esc to cancel', ...box('❯ ‸')]],
  ['unknown', ['user@host:~$ ‸']],
])('the view is %s', (view, rows) => expect(read(rows).view).toBe(view));

test('the screen says when claude is busy or waiting', () => {
  const screens = [[...box('❯ ‸'), '  esc to interrupt'], [' Sure?', ' ❯ Yes', '   No'], box('❯ ‸')];
  expect(screens.map((rows) => read(rows).status)).toEqual(['busy', 'waiting', undefined]);
});

describe('a dialog', () => {
  test('has a question, and labels apart from their numbers and details', () => {
    const { dialog } = read([
      '❯ earlier prompt',
      RULE,
      ' Create file',
      '╌'.repeat(40),
      '  2 ❯ 1. Decoy',
      '╌'.repeat(40),
      ' Go on?',
      `   ${grey('1. ')}Yes, and always allow access to`,
      '      /tmp',
      ` ‸❯ ${grey('2. ')}Yes, and switch${grey(' · asks no')}`,
      `      ${grey('❯ 9. more')}`,
      `   ${grey('3. Tell Claude what to change')}`,
      '',
      grey(' esc to cancel'),
    ]);
    expect(dialog).toMatchObject({ question: 'Create file\n────\n 2 ❯ 1. Decoy\n────\nGo on?', selected: 1 });
    expect(dialog.options).toEqual([
      { label: 'Yes, and always allow access to /tmp', isTextField: false },
      { label: 'Yes, and switch', detail: 'asks no ❯ 9. more', isTextField: false },
      { label: 'Tell Claude what to change', isTextField: true },
    ]);
  });

  test('without numbers joins a wrapped label, and keeps short ones apart', () => {
    const wrapped = ['  ❯ Yes, make it my default for every', '    project', '    no'];
    expect(labels([grey(RULE), '  Sure?', ...wrapped])).toEqual(['Yes, make it my default for every project', 'no']);
  });

  test('leaves a second column and a count of hidden rows out of the labels', () => {
    const rows = ['  ↑ 2. Big    The slow', '               one', '  ❯ 3. Small  The quick one', '  ↓ 4 more'];
    expect(labels([grey(RULE), ...rows])).toEqual(['Big', 'Small']);
  });

  test('with checkboxes ends in a button', () => {
    const rows = ['  ‸❯ 1. [✔] Ham', `           ${grey('salty')}`, '    2. [ ] Egg', '       Submit'];
    expect(read([RULE, ...rows]).dialog.options).toMatchObject([
      { label: 'Ham', isChecked: true },
      { label: 'Egg', isChecked: false },
      { label: 'Submit' },
    ]);
  });

  test.each([
    [`‸O${dim('ther')}`, 'Other', ''],
    ['my own‸', 'my own', 'my own'],
  ])('has a text field where the cursor is in an option', (row, label, fieldText) => {
    const { dialog } = read([grey(RULE), '    1. Red', `  ❯ 2. ${row}`]);
    expect([dialog.options[1], dialog.fieldText]).toEqual([{ label, isTextField: true }, fieldText]);
  });

  test('without a list offers only what it says that Enter does', () => {
    expect(labels([' Security notes', '', ' Press Enter to continue…'])).toEqual(['continue']);
    expect(labels(['▔'.repeat(40), '  Usage', '  esc to cancel'])).toEqual([]);
  });
});

test('the text for a phone has no styles, long rules, wide gaps or runs of empty lines', () => {
  const rows = ['', `● ${grey('done')}${' '.repeat(30)}3m`, '', '', '', '    code', '', ...box('❯\u00a0‸'), ''];
  expect(read(rows).text).toBe('● done  3m\n\n    code\n────\n❯\n────\n  ? for shortcuts');
});
