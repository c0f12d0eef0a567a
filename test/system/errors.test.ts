import { expect, test } from 'vitest';
import { redact } from '../../src/system/errors.ts';

const tail = 'MadeUp0123456789MadeUp0123456789xyz';

test.each([
  [`POST /bot123456:${tail}/getMe`, 'POST /bot[secret]/getMe'],
  [`invalid key sk-ant-api03-${tail}.`, 'invalid key [secret].'],
  [`git push ghp_${tail}`, 'git push [secret]'],
  ['proxy http://me:p@ss@proxy:3128/a@b failed', 'proxy http://[secret]@proxy:3128/a@b failed'],
  ['me:hunter2@proxy.example:3128', '[secret]@proxy.example:3128'],
  [`-H "Authorization: Bearer ${tail}"`, '-H "Authorization: Bearer [secret]"'],
  ['DB_PASSWORD=hunter22 make', 'DB_PASSWORD=[secret] make'],
])('%s is redacted', (text, safe) => {
  expect(redact(text)).toBe(safe);
});

test.each([
  'claude --channels plugin:telegram@claude-plugins-official',
  'git@example.org:team/task-runner-for-everything.git',
  'resets 3:00pm (Asia/Hong_Kong), max_tokens=4096',
  'https://claude.example/oauth?code=true&client_id=abc&code_challenge=0123456789&state=0123456789',
])('%s is left as it is', (text) => {
  expect(redact(text)).toBe(text);
});
