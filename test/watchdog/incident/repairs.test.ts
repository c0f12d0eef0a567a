import { expect, test } from 'vitest';
import { renewBudget } from '../../../src/watchdog/incident/budget.ts';
import { MINUTE, SECOND, Timeline, times } from './timeline.ts';

const [OK, DEAD, GONE] = ['HEALTHY', 'PLUGIN_DEAD', 'CLAUDE_DEAD'];
const BUSY = { kind: 'in-use', reason: 'Claude is at work' };
const NO_PANE = { kind: 'impossible', reason: 'it is not in tmux' };
const done = (line) => line.repairs.map(({ step, minute }) => `${step} at ${minute}`);
const updates = (line) =>
  line.sent.filter(({ kind }) => kind === 'update').map(({ text }) => text.split('\n').slice(1).join(' '));
const rings = (line) => line.sent.map(({ silent }) => !silent);

test('restarts that do not help get further apart, and stop after three', () => {
  const line = Object.assign(new Timeline({ action: 'restart' }), { report: { lastLine: 'started' } }).play(
    times(300, GONE),
  );
  expect(done(line)).toEqual(['restart at 2', 'restart at 5', 'restart at 11']);
  expect(updates(line)).toEqual([
    'The start script’s last line was: started The restart did not help. The next try is at 11:46. To try now: mcp-watchdog restart cc',
    expect.stringMatching(/Giving up after 3 restarts. To allow more: mcp-watchdog resume cc$/),
  ]);
  renewBudget(line.state.subjects.cc);
  expect(line.play(times(30, GONE)).repairs).toHaveLength(6);
  expect(updates(line)).toHaveLength(3);
});

test('five restarts in two hours are the most, even when each one works', () => {
  const line = new Timeline({ action: 'restart' }).play(times(5, [GONE, GONE, ...times(18, OK)]), times(60, GONE));
  expect(line.repairs).toHaveLength(5);
  expect(line.sent.at(-1).text).toContain('Giving up after 5 restarts in 2 h.');
});

test('down again soon after a restart that worked: a short wait that grows, and the alert says until when', () => {
  const line = new Timeline({ action: 'restart', timed: true });
  const waits = [];
  for (let round = 0; round < 4; round++) {
    const downAt = line.clock.now;
    while (line.repairs.length === round) line.tick({ state: GONE, settle: 0 }, SECOND);
    waits.push((line.clock.now - downAt) / SECOND);
    line.tick(OK, 0);
  }
  expect(waits).toEqual([2, 15, 30, 60]);
  expect(line.sent[2]).toMatchObject({
    text: expect.stringContaining('It will be restarted at 11:41 unless it is back by then.'),
    botText: expect.stringMatching(/now: \/restart cc$/),
  });
});

test('a supervisor gets its time before a restart', () => {
  const line = new Timeline({ action: 'heal' });
  expect(done(line.play(times(6, { state: GONE, restartAt: line.clock.now + 5 * MINUTE })))).toEqual(['restart at 5']);
});

test('a clock step does not shorten the wait', () => {
  const line = new Timeline({ action: 'restart' }).play(GONE, GONE);
  line.reading.wall += 24 * 60 * MINUTE;
  expect(done(line.play(times(6, GONE)))).toEqual(['restart at 2', 'restart at 5']);
});

test('a failing script is told once, with the next step', () => {
  const line = Object.assign(new Timeline({ action: 'restart' }), { problems: { restart: 'it is missing' } });
  expect(updates(line.play(times(10, GONE)))).toEqual([
    expect.stringMatching(/^The restart failed: it is missing. The next try is at 11:46/),
  ]);
});

test('a claude that is in use is restarted only once it is idle, and the alert promises no repair', () => {
  const line = new Timeline({ action: 'restart' }).play(times(20, { state: DEAD, obstacles: { restart: BUSY } }));
  expect(line.sent.map(({ text }) => text.split('\n').slice(2).join(' '))).toEqual([
    'Since 11:42. The repair is held, because Claude is at work. To restart it anyway: mcp-watchdog restart cc --force',
  ]);
  expect(done(line.play(DEAD))).toEqual(['restart at 21']);
});

test('a start that cannot work is never tried, and gets no button', () => {
  const line = new Timeline({ action: 'restart' }).play(times(20, { state: GONE, obstacles: { restart: NO_PANE } }));
  expect([line.repairs, line.sent.length, line.sent[0].cures]).toEqual([[], 1, undefined]);
  expect(line.sent[0].text).toContain('Not repaired, because it is not in tmux.\nAdvice.');
});

test.each([
  ['heal', DEAD, ['reconnect at 2', 'restart at 3']],
  ['heal', GONE, ['restart at 2']],
  ['heal', 'POLLER_STOLEN', ['reconnect at 2', 'reconnect at 3']],
  ['heal', { state: DEAD, obstacles: { restart: BUSY } }, ['reconnect at 2', 'reconnect at 3']],
  ['heal', { state: DEAD, obstacles: { reconnect: BUSY } }, []],
  ['heal', { state: DEAD, obstacles: { reconnect: NO_PANE } }, ['restart at 2']],
  ['heal', { state: 'CLAUDE_DOUBLED', obstacles: { kill: BUSY } }, []],
  ['restart', 'CLAUDE_DOUBLED', ['kill at 2', 'kill at 3']],
  ['restart', 'POLLER_STOLEN', []],
  ['notify', GONE, []],
  ['heal', { state: 'CLAUDE_FROZEN', incurable: true }, []],
])('%s meets %j with %j', (action, verdict, repairs) => {
  const line = new Timeline({ action }).play(times(3, verdict));
  expect(done(line)).toEqual(repairs);
  expect(line.sent[0].text.includes('Trying to reconnect')).toBe(repairs[0] === 'reconnect at 2');
});

test.each([
  ['CLAUDE_FROZEN', 6],
  ['MCP_STALE', 7],
])('%s gets time to pass by itself', (fault, minute) => {
  expect(done(new Timeline({ action: 'restart' }).play(times(8, fault)))).toEqual([`restart at ${minute}`]);
});

test('a second theft within a minute is reconnected too', () => {
  const line = new Timeline({ action: 'heal' }).play(DEAD, DEAD);
  for (const verdict of [OK, DEAD, DEAD]) line.tick(verdict, MINUTE / 4);
  expect(done(line)).toEqual(['reconnect at 2', 'reconnect at 2.75']);
});

test('a reconnect that works rings nobody', () => {
  expect(rings(new Timeline({ action: 'heal' }).play(DEAD, DEAD, OK))).toEqual([false, false]);
});

test('a reconnect that fails rings, and says that a restart follows', () => {
  const line = Object.assign(new Timeline({ action: 'heal' }), { problems: { reconnect: 'no poller came' } }).play(
    DEAD,
    DEAD,
  );
  line.tick(DEAD, SECOND);
  expect(updates(line)).toEqual(['The reconnect failed: no poller came. Trying to restart the session.']);
  expect(rings(line.play(OK))).toEqual([false, true, true]);
});

test('while flapping, a fault that no reconnect cures still rings', () => {
  const line = new Timeline({ action: 'heal' }).play(times(3, [DEAD, DEAD, OK]), DEAD, DEAD, DEAD);
  expect([line.repairs.at(-1).step, rings(line)]).toEqual(['restart', [...times(5, false), true]]);
});
