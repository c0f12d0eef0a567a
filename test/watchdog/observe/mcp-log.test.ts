import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readChannelState } from '../../../src/watchdog/observe/mcp-log.ts';
import { scratchFolder } from '../../support/scratch.ts';

const START = 'Starting connection with timeout of 30000ms';
const REGISTERED = 'Channel notifications registered';

test.each([
  ['a first connection that says nothing', { 100: START }, undefined],
  [
    'a channel that is registered again',
    { 200: REGISTERED, 100: START, 99: 'Channel notifications re-registered' },
    'registered',
  ],
  ['a reconnect under way', { 200: REGISTERED, 1: START }, 'pending'],
  ['a reconnect that never registered it', { 200: REGISTERED, 100: START }, 'skipped'],
  ['a channel that is skipped', { 200: REGISTERED, 100: START, 99: 'Channel notifications skipped: no' }, 'skipped'],
  ['an earlier claude’s lines', { 900: 'Channel notifications skipped: no' }, undefined],
])('%s', (_, linesByAge, state) => {
  const folder = scratchFolder('log-');
  const ago = (seconds) => Date.now() - seconds * 1000;
  const lines = Object.entries(linesByAge)
    .reverse()
    .map(([age, debug]) => `${JSON.stringify({ debug, timestamp: new Date(ago(age)) })}\n`);
  writeFileSync(join(folder, 'log'), lines.join(''));
  expect(readChannelState(join(folder, 'log'), ago(500))?.state).toBe(state);
});
