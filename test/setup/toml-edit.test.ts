import fc from 'fast-check';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { removeTable, setKey } from '../../src/setup/toml-edit.ts';

const FILE = `# Mine.
ACTION = "no#tify"  # for now
disable = [
  "LOW_MEMORY", # noisy
]

[bot.tasks.x]
prompt = """
path = "within a string"
[sessions.cc]
"""

[sessions."a.b"]
ignore = true
`;

test.each([
  ['replaces a key and keeps its comment', ['action'], 'ACTION = "no#tify"', 'action = "v"'],
  ['replaces a value of many lines', ['disable'], 'disable = [\n  "LOW_MEMORY", # noisy\n]', 'disable = "v"'],
  ['adds a general key before the tables', ['path'], ']\n\n[bot', ']\npath = "v"\n\n[bot'],
  ['adds to a table', ['sessions', 'a.b', 'chat_id'], 'true\n', 'true\nchat_id = "v"\n'],
  ['adds a table', ['sessions', 'cc', 'chat_id'], 'true\n', 'true\n\n[sessions.cc]\nchat_id = "v"\n'],
])('%s, with LF or CRLF', (_, path, before, after) => {
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  expect(setKey(FILE, path, 'v')).toBe(FILE.replace(before, after));
  expect(setKey(crlf(FILE), path, 'v')).toBe(crlf(FILE.replace(before, after)));
});

test('follows dotted keys, and ends a last line that is open', () => {
  expect(setKey('[sessions]\ncc.action = "heal"', ['sessions', 'cc', 'claude'], false)).toBe(
    '[sessions]\ncc.action = "heal"\ncc.claude = false\n',
  );
  expect(setKey('[sessions.cc]\n', ['version'], 1)).toBe('version = 1\n[sessions.cc]\n');
});

test('any name and value can be read back, and removing the table restores the file', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), fc.string({ unit: 'grapheme' }), (name, value) => {
      const edited = setKey(FILE, ['sessions', `s${name}`, 'dir'], value);
      expect(parse(edited).sessions[`s${name}`].dir).toBe(value);
      expect(removeTable(edited, ['sessions', `s${name}`])).toBe(FILE);
    }),
    { seed: 1 },
  );
});
