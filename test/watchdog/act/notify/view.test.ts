import { expect, test } from 'vitest';
import { digest, parsePress } from '../../../../src/watchdog/act/notify/press.ts';
import { dialogView } from '../../../../src/watchdog/act/notify/view.ts';

test('a button of release 0.1 keeps its meaning', () => {
  const press = parsePress('1:restart:mfx3k2ab:355b1bbfc96725cd');
  expect(press).toMatchObject({ action: 'restart', occasion: 'mfx3k2ab', sessionKey: digest('cc') });
});

test.each(['', '2:restart:a:b', '1:constructor:a:b', '1:restart::b'])('%j is no button of ours', (data) => {
  expect(parsePress(data)).toBeUndefined();
});

test('a dialog too long for a message keeps both ends, says what is missing, and fits Telegram’s limits', () => {
  const options = Array.from({ length: 30 }, (_, index) => ({
    label: `${index} ${'长'.repeat(30)}`,
    isTextField: false,
  }));
  const dialog = { id: 'a'.repeat(12), question: `Run this?x${'😀'.repeat(5000)}`, options };
  const { text, entities, reply_markup } = dialogView('🔴 heading', '长'.repeat(80), dialog, []);
  expect(text).toMatch(/^🔴 heading\n\nRun this\?x😀+\n\[\d+ characters left out\]\n.*• 29 长+$/su);
  expect(text).not.toMatch(/\p{Surrogate}/u);
  expect(text.length).toBeLessThan(3800);
  expect(entities[0].offset + entities[0].length).toBe(text.length);
  const sizes = reply_markup.inline_keyboard.map(([{ callback_data }]) => Buffer.byteLength(callback_data));
  expect([sizes.length, Math.max(...sizes) <= 64]).toEqual([20, true]);
});
