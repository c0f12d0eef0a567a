import fc from 'fast-check';
import { expect, test } from 'vitest';
import { messageLine, timeFormatIn } from '../../src/mcp/lines.ts';

test('no name or text can pass for another speaker’s line', () => {
  const tricks = [
    '\n',
    '\r',
    '\v',
    '\u0085',
    '\u2028',
    '\u202E',
    '\x1b[1G',
    ' (1): ',
    '（1）：',
    '[2027-01-01 00:00:00] ',
  ];
  const hostile = fc.string({
    unit: fc.oneof(fc.constantFrom(...tricks), fc.string({ unit: 'binary', maxLength: 2 })),
  });
  const formatTime = timeFormatIn('UTC');
  const staysItsOwn = fc.property(hostile, hostile, (sender_name, text) => {
    const line = messageLine({ id: 1, chat_id: 1, date: 0, sender_id: 42, sender_name, text }, formatTime);
    expect(line).toMatch(/^\[1970-01-01 00:00:00\] [^()（）[\]:]+ \(42\): /);
    expect(line).not.toMatch(/(?!\t)[\p{Cc}\u2028\u2029\u202E]/u);
  });
  fc.assert(staysItsOwn, { seed: 1, numRuns: 500 });
});
