import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { parseStat } from '../../../src/system/process.ts';
import { parseSockets } from '../../../src/system/sockets.ts';
import { linesBackwards } from '../../../src/system/tail.ts';
import { findStartUpDialog, readInputLine } from '../../../src/terminal/screen.ts';
import { claudeArguments, flagsToRepeat, serverName } from '../../../src/watchdog/observe/claude-argv.ts';
import { readHostMemory } from '../../../src/watchdog/observe/host-memory.ts';
import { parseResetTime } from '../../../src/watchdog/observe/reset-time.ts';
import { followTranscript } from '../../../src/watchdog/observe/transcript.ts';

const seeded = { seed: 7, numRuns: 300 };
const anyText = fc.string({ unit: 'binary' });
const folder = mkdtempSync(join(tmpdir(), 'parsers-'));
afterAll(() => rmSync(folder, { recursive: true }));

describe('/proc', () => {
  const stat = (name) => `42 (${name}) S 7 42 42 34816 42 ${'0 '.repeat(13)}1115679 9000 300 0\n`;

  test('no process name can shift the fields', () => {
    const name = fc.oneof(anyText, fc.string({ unit: fc.constantFrom(')', '(', ' ', 'Z', '1', '\n') }));
    fc.assert(
      fc.property(
        name,
        (comm) => void expect(parseStat(stat(comm))).toMatchObject({ comm, state: 'S', ppid: 7, start: 1115679 }),
      ),
      seeded,
    );
  });

  test('a line that is cut short is no process', () => {
    for (let length = 0; length < stat('x').indexOf('9000'); length++)
      expect(parseStat(stat('x').slice(0, length))).toBeUndefined();
  });

  test.each([
    [9, false, true],
    [12, false, false],
    [12, true, true],
    [16, true, false],
  ])('%i%% available, low before: %s', (percent, wasLow, isLow) => {
    expect(readHostMemory(wasLow, `MemTotal: 100 kB\nMemFree: 1 kB\nMemAvailable: ${percent} kB\n`).isLow).toBe(isLow);
  });
});

describe('ss', () => {
  const rows = [
    'u_str ESTAB 0      213760 * 501 * 502 <->',
    'u_str ESTAB 0      0      /run/a b 7.sock 503 * 0 <-> ino:600 dev:0/24',
    'tcp   ESTAB 177    0      [::1]:4000 [::1]:443 timer:(keepalive,4ms,0) uid:1000 ino:600 sk:1 <->\n\t ts sack bytes_received:447 segs_in:9 data_segs_out:3 data_segs_in:2 lastrcv:25488 lastack:1',
    'tcp   CLOSE-WAIT 0 0      127.0.0.1:1 127.0.0.1:2 ino:601 sk:2\n\t ts lastsnd:4',
  ];
  const wanted = new Set([501, 503, 600, 601]);
  const expected = {
    unix: new Map([
      [501, { unsent: 213760, peer: 502 }],
      [503, { unsent: 0, peer: 0 }],
    ]),
    tcp: new Map([
      [600, { inode: 600, unread: 177, msSinceSend: 0, msSinceReceive: 25488, bytesReceived: 447, answers: 2 }],
    ]),
  };

  test('rows are read in any order, among any other lines', () => {
    const noise = fc.array(anyText.map((text) => `x${text.replace(/\s/g, '')}`));
    const lines = noise.chain((others) =>
      fc.shuffledSubarray([...rows, ...others], { minLength: rows.length + others.length }),
    );
    fc.assert(
      fc.property(lines, (all) => void expect(parseSockets(all.join('\n'), wanted)).toEqual(expected)),
      seeded,
    );
  });

  test('output that is cut anywhere gives only numbers', () => {
    const output = rows.join('\n');
    for (let length = 0; length < output.length; length++) {
      const { tcp, unix } = parseSockets(output.slice(0, length), wanted);
      expect([...tcp.values(), ...unix.values()].flatMap(Object.values).every(Number.isFinite)).toBe(true);
    }
  });
});

describe('tails', () => {
  const file = join(folder, 'tail');

  test('whole lines come back newest first, whatever their size', () => {
    const line = fc
      .tuple(anyText, fc.constantFrom(0, 0, 65_535, 65_536, 200_000))
      .map(([text, size]) => text.replaceAll('\n', '').padEnd(size, 'é'));
    fc.assert(
      fc.property(fc.array(line, { maxLength: 6 }), fc.string(), (lines, halfWritten) => {
        const bytes = Buffer.from(lines.map((each) => `${each}\n`).join('') + halfWritten);
        writeFileSync(file, bytes);
        const fd = openSync(file, 'r');
        const read = [...linesBackwards(fd, 0, bytes.length)].map(({ text }) => text.slice(0, -1));
        closeSync(fd);
        expect(read.reverse().join('\n') === lines.join('\n')).toBe(true);
      }),
      { ...seeded, numRuns: 60 },
    );
  });

  test('a transcript gives the same answer however it was written and whatever else is in it', () => {
    const timestamp = '2027-01-02T12:00:00Z';
    const answer = { type: 'assistant', timestamp, message: { model: 'm', content: [] } };
    const error = { ...answer, isApiErrorMessage: true, error: 'rate_limit' };
    const junk = fc.oneof(
      anyText,
      fc.json(),
      fc.jsonValue().map((message) => JSON.stringify({ type: 'user', timestamp, message })),
    );
    fc.assert(
      fc.property(fc.array(fc.oneof(fc.constantFrom(answer, error), junk)), fc.array(fc.nat(900)), (entries, cuts) => {
        const text = entries.map((entry) => `${typeof entry === 'string' ? entry : JSON.stringify(entry)}\n`).join('');
        let conversation: unknown;
        for (const length of [...cuts.sort((a, b) => a - b), Infinity]) {
          writeFileSync(file, Buffer.from(text).subarray(0, length));
          conversation = followTranscript(conversation, file, 0);
        }
        expect(conversation.error?.kind).toBe(entries.findLast((entry) => typeof entry !== 'string')?.error);
      }),
      { ...seeded, numRuns: 100 },
    );
  });
});

test.each([
  ['resets 3pm (Europe/Berlin)', '2027-01-02T14:00:00Z'],
  ['resets 12:30am (UTC)', '2027-01-03T00:30:00Z'],
  ['Your limit will reset at 9am (Asia/Tokyo).', '2027-01-03T00:00:00Z'],
  ['resets Jan 5, 3pm (America/New_York)', '2027-01-05T20:00:00Z'],
  ['resets Apr 2 at 3pm (Europe/Berlin)', '2027-04-02T13:00:00Z'],
  ['usage limit reached|1798902000', '2027-01-02T15:00:00Z'],
  ['resets 3pm (No/Where)', undefined],
  ['Request rejected (429)', undefined],
])('reset time in "%s"', (text, time) => {
  expect(parseResetTime(text, Date.parse('2027-01-02T12:00:00Z'))).toBe(time && Date.parse(time));
});

describe('argv', () => {
  test.each([
    [['claude', '-c'], ['-c']],
    [['/home/u/.local/share/claude/versions/2.1.358', '-c'], ['-c']],
    [['node', '--no-warnings', '/usr/lib/node_modules/@anthropic-ai/claude-code/cli.js', '-c'], ['-c']],
    [['claude -c', '', ''], ['-c']],
    [['tmux', 'new', 'claude', '--channels', 'plugin:telegram@x'], undefined],
    [['bash', '-c', 'claude'], undefined],
    [['vim', 'claude'], undefined],
  ])('%j', (argv, args) => expect(claudeArguments(argv, 'x')).toEqual(args));

  test('a restart keeps every flag but the conversation and the first prompt', () => {
    const kept = [
      '--channels',
      'a',
      'b',
      '--disallowedTools',
      'Bash(rm *)',
      '--append-system-prompt',
      '-be brief',
      '--dangerously-skip-permissions',
    ];
    expect(flagsToRepeat(['--resume', 'id', ...kept, 'delete the branch', '-c'])).toEqual(kept);
    expect(flagsToRepeat(['hello', '--model=opus', 'there', '--', '--x'])).toEqual(['--model=opus']);
  });

  test.each([
    [[], 'plugin:telegram:telegram'],
    [['--channels=plugin:discord@m,plugin:telegram-fork@m'], 'plugin:telegram-fork:telegram'],
    [['--dangerously-load-development-channels', 'server:my-telegram'], 'my-telegram'],
  ])('the server of %j', (args, name) => expect(serverName(args)).toBe(name));
});

describe('screens', () => {
  const box = (line) => `❯ an earlier prompt\n${'─'.repeat(40)}\n${line}\n${'─'.repeat(40)}\n  ? for shortcuts\n`;

  test.each([
    ['empty', '❯\u00a0\x1b[7m \x1b[0m', 2, ''],
    ['a placeholder', '❯ \x1b[7m\x1b[39mP\x1b[0;2mress up to edit\x1b[0m', 2, ''],
    ['a draft', '❯ half typed', 12, 'half typed'],
    ['a draft with the cursor at its start', '❯ \x1b[7mh\x1b[0malf', 2, 'half'],
    ['one letter, with a dim completion', '❯ h\x1b[2melp\x1b[0m', 3, 'h'],
    ['a draft in a true colour', '❯ \x1b[38;2;2;2;2mhalf\x1b[39m', 6, 'half'],
    ['two lines', '❯ \n  more', 6, undefined],
    ['shell mode', '! ', 2, undefined],
  ])('%s', (_, line, cursor, typed) => expect(readInputLine(box(line), cursor)).toBe(typed));

  test('a dialog counts only where there is no input box', () => {
    expect(findStartUpDialog(' Trust this folder?\n ❯ No, exit\n')).toBe('folder trust');
    expect(findStartUpDialog(`It asks "Trust this folder?"\n${box('❯ ')}`)).toBeUndefined();
  });
});
