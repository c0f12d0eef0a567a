import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip, splitText } from '../../src/telegram/text.ts';

test('splitting loses only blank space, and cuts no character', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'я', '😀', ' ', '\n'), maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(text, fc.integer({ min: 2, max: 30 }), (whole, limit) => {
      const parts = splitText(whole, limit);
      expect(parts.join('').replace(/\s/g, '')).toBe(whole.replace(/\s/g, ''));
      expect(parts.filter((part) => part.length > limit || !part.isWellFormed() || !part.trim())).toEqual([]);
    }),
    { seed: 3 },
  );
});

test('clipping gives one line of whole characters', () => {
  expect(clip(' a\r\nb\x1b😀😀😀', 6)).toBe('a b 😀…');
});
