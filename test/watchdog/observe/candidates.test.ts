import { expect, test } from 'vitest';
import { searchProcesses } from '../../../src/system/process-search.ts';
import { toCandidates } from '../../../src/watchdog/observe/candidates.ts';
import { setUp } from '../../support/watchdog.ts';
import { signal } from '../../support/world.ts';

test('a claude that exits after it was found is not taken for the default session’s', async () => {
  const world = await setUp();
  const { claude, dir } = await world.startSession('cc2', { noPlugin: true });
  const found = (await searchProcesses(['claude'])).filter(({ pid }) => pid === claude.pid);
  expect(toCandidates(found)).toMatchObject([{ dir }]);
  await signal(claude.pid, 'SIGKILL');
  expect(toCandidates(found)).toEqual([]);
});
