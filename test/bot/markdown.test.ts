import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markdownToHtml, splitMarkdown } from '../../src/bot/markdown.ts';
import { visibleText } from '../support/bot-api/markup.ts';

test.each([
  ['**bold**, *slanted*, _too_.', '<b>bold</b>, <i>slanted</i>, <i>too</i>.'],
  ['## A `<b>` tag', '<b>A <code>&lt;b&gt;</code> tag</b>'],
  ['**[A_(b)](https://x.test/A_(b)?c&d)**', '<b><a href="https://x.test/A_(b)?c&amp;d">A_(b)</a></b>'],
  ['```js\na *b* c\n```\nend', '<pre>a *b* c\n</pre>\nend'],
  ['**标题**：内容', '<b>标题</b>：内容'],
])('%j is formatted', (markdown, html) => expect(markdownToHtml(markdown)).toBe(html));

test.each([
  'https://x.test/_a_/b_c_?d=*e*&f=_g_',
  'snake_case_name and __init__.py',
  '2*3*4, 2 * 3 * 4 and 2**3**4',
  'src/**/*.ts and *.md or *.txt',
  '* one\n* two [1] [2](3)',
  '*unclosed _marks `here <a> &lt;',
])('%j stays as written', (text) => expect(visibleText(markdownToHtml(text), 'HTML')).toBe(text));

test('any text becomes HTML that Telegram takes, with every word in it', () => {
  const piece = fc.constantFrom(...'* ** _ ` [ ] ( ) < > & " #'.split(' '), ' ', '\n', '\n```\n', '语', '😀');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      const text = `语${pieces.join('')}`;
      const words = (each: string) => each.match(/语|😀/g).length;
      expect(words(visibleText(markdownToHtml(text), 'HTML'))).toBe(words(text));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a long code block stays code in every part', () => {
  const parts = splitMarkdown(`\`\`\`\n${'a *b* c\n'.repeat(1500)}\`\`\`\n**end**`).map(markdownToHtml);
  expect(parts).toHaveLength(3);
  expect(parts.join('').match(/a \*b\* c/g)).toHaveLength(1500);
  expect(parts[2]).toMatch(/<\/pre>\n<b>end<\/b>$/);
});
