import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { parseStat } from '../../../src/system/process.ts';
import { linesBackwards } from '../../../src/system/tail.ts';
import { claudeArguments, flagsToRepeat, serverName } from '../../../src/watchdog/observe/claude-argv.ts';
import { parseResetTime } from '../../../src/watchdog/observe/reset-time.ts';
import { followTranscript } from '../../../src/watchdog/observe/transcript.ts';
import { scratchFolder } from '../../support/scratch.ts';

const seeded = { seed: 7, numRuns: 300 };
const anyText = fc.string({ unit: 'binary' });
const folder = scratchFolder('parsers-', afterAll);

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
          ({ conversation } = followTranscript(conversation, { transcript: file, startWall: 0, pid: 1, start: 1 }, 0));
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
