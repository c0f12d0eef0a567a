import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { rearmGuard } from '../../src/watchdog/act/report/guard.ts';
import { MINUTE, setUp } from '../support/watchdog.ts';

test('a return is announced at once, but from a cause’s third time in 30 minutes only after 10 calm ones', async () => {
  const world = await setUp();
  const at = (minute) => Date.UTC(2030, 0) + minute * MINUTE;
  const fail = (minute, cause = 'hung') =>
    utimesSync(world.writeFile(`guard-alerted-${cause}`, ''), new Date(at(minute)), new Date(at(minute)));
  const timeline = [
    [0, undefined, false],
    [1, 'hung', true],
    [2, undefined, false],
    [3, 'hung', true],
    [4, 'node', true],
    [5, 'hung', false],
    [45, 'hung', false],
    [54, undefined, false],
    [55, undefined, true],
    [56, 'hung', true],
  ];
  const results = timeline.map(([minute, cause]) => {
    if (cause) fail(minute, cause);
    return [minute, cause, rearmGuard(world.home, at(minute))];
  });
  expect(results).toEqual(timeline);
});
