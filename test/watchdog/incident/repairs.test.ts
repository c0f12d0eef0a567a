import { expect, test } from 'vitest';
import { renewBudget } from '../../../src/watchdog/incident/budget.ts';
import { MINUTE, Timeline, times } from './timeline.ts';

const [OK, DEAD, GONE] = ['HEALTHY', 'PLUGIN_DEAD', 'CLAUDE_DEAD'];
const done = (line) => line.repairs.map(({ step, minute }) => `${step} at ${minute}`);
const notes = (line) => line.headings.filter((heading) => heading.startsWith('⚠️'));

test('restarts are 6 minutes apart, and stop after three with one notice', () => {
  const line = new Timeline({ action: 'restart' }).play(times(300, GONE));
  expect(done(line)).toEqual(['restart at 2', 'restart at 8', 'restart at 14']);
  expect(notes(line)).toEqual(['⚠️ [cc] Giving up after 3 restarts that did not cure it. No more will be tried.']);
  renewBudget({ record: line.state.subjects.cc });
  expect(line.play(times(30, GONE)).repairs).toHaveLength(6);
  expect(notes(line)).toHaveLength(2);
});

test('five restarts in two hours are the most, even when each one works', () => {
  const line = new Timeline({ action: 'restart' }).play(times(5, [GONE, GONE, ...times(18, OK)]), times(60, GONE));
  expect(line.repairs).toHaveLength(5);
  expect(notes(line)).toEqual(['⚠️ [cc] Giving up after 5 restarts in 2 h. No more will be tried.']);
});

test('a clock step does not shorten the wait', () => {
  const line = new Timeline({ action: 'restart' }).play(GONE, GONE);
  line.reading.wall += 24 * 60 * MINUTE;
  expect(done(line.play(times(6, GONE)))).toEqual(['restart at 2', 'restart at 8']);
});

test('a failing script is told once', () => {
  const line = Object.assign(new Timeline({ action: 'restart' }), { scriptProblem: 'it is missing' }).play(
    times(15, GONE),
  );
  expect(notes(line)).toEqual(['⚠️ [cc] The restart failed: it is missing.']);
});

test.each(['busy', 'waiting'])('a claude that is %s is restarted only once it is idle', (kind) => {
  const line = new Timeline({ action: 'restart' }).play(times(20, { state: DEAD, hindrance: { kind } }));
  expect(line.repairs).toEqual([]);
  expect(line.sent.map(({ text }) => text)).toEqual([
    expect.any(String),
    expect.stringMatching(/when it is idle.*restart cc --force/s),
  ]);
  expect(done(line.play(DEAD))).toEqual(['restart at 21']);
});

test.each([
  ['heal', DEAD, ['reconnect at 2', 'restart at 3']],
  ['heal', GONE, ['restart at 2']],
  ['heal', 'POLLER_STOLEN', ['reconnect at 2', 'reconnect at 3']],
  ['heal', { state: DEAD, hindrance: { kind: 'busy' } }, ['reconnect at 2', 'reconnect at 3']],
  ['heal', { state: DEAD, hindrance: { kind: 'typing' } }, []],
  ['restart', 'POLLER_STOLEN', []],
  ['notify', GONE, []],
  ['heal', { state: 'CLAUDE_FROZEN', incurable: true }, []],
])('%s meets %j with %j', (action, verdict, repairs) => {
  expect(done(new Timeline({ action }).play(times(3, verdict)))).toEqual(repairs);
});

test.each([
  ['CLAUDE_FROZEN', 6],
  ['MCP_STALE', 7],
])('%s gets time to pass by itself', (fault, minute) => {
  expect(done(new Timeline({ action: 'restart' }).play(times(9, fault)))).toEqual([`restart at ${minute}`]);
});

test('a fault that returns soon after a reconnect gets a restart, and later a reconnect again', () => {
  const line = new Timeline({ action: 'heal' }).play(DEAD, DEAD);
  for (const verdict of [OK, DEAD, DEAD]) line.tick(verdict, MINUTE / 4);
  line.play(times(35, OK), DEAD, DEAD);
  expect(done(line)).toEqual(['reconnect at 2', 'restart at 2.75', 'reconnect at 39.75']);
});

test('a cached failure spends no restart', () => {
  const line = new Timeline({ action: 'restart' });
  line.play(times(14, { state: DEAD, hindrance: { kind: 'cached', untilWall: line.reading.wall + 15 * MINUTE } }));
  expect(line.repairs).toEqual([]);
  expect(notes(line)).toEqual([expect.stringContaining('cached a failed start of the plugin until 11:56')]);
});
