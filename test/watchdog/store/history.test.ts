import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { appendHistory, readHistory } from '../../../src/watchdog/store/history.ts';
import { scratchFolder } from '../../support/scratch.ts';

const episode = (at) => ({
  subject: 'cc',
  id: String(at),
  from: at,
  to: at + 1,
  faults: ['PLUGIN_DEAD'],
  detail: 'x'.repeat(900),
  repairs: [],
});

function scratch() {
  const dir = scratchFolder('history-');
  return { dir, file: join(dir, 'mcp-watchdog-history.jsonl') };
}

test('a line cut short or written twice by a crash spoils nothing', () => {
  const { dir, file } = scratch();
  appendHistory(dir, { ended: [episode(1)] });
  appendFileSync(file, '\n{"version":1,"sub');
  appendHistory(dir, { ended: [episode(1), episode(2)] });
  expect(readHistory(dir, 0).episodes.map(({ id }) => id)).toEqual(['1', '2']);
});

test('the file is bounded, and it is the oldest that go', () => {
  const { dir, file } = scratch();
  for (let batch = 0; batch < 20; batch++)
    appendHistory(dir, { ended: Array.from({ length: 500 }, (_, at) => episode(batch * 500 + at)) });
  const { episodes: kept, completeFrom } = readHistory(dir, 0);
  expect(completeFrom).toBe(kept[0].from);
  expect(statSync(file).size).toBeLessThanOrEqual(4 * 2 ** 20);
  expect([kept.length > 3000, kept[0].from + kept.length]).toEqual([true, 10_000]);
});

test('an incident that cannot be written stays in the state until it can', () => {
  const { dir } = scratch();
  const state = { ended: [episode(1)] };
  expect(() => appendHistory(join(dir, 'missing'), state)).toThrow();
  appendHistory(dir, state);
  expect([state.ended, readHistory(dir, 0).episodes.length]).toEqual([[], 1]);
});
