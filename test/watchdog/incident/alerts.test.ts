import { expect, test } from 'vitest';
import { formatTime } from '../../../src/system/time.ts';
import { all, MINUTE, SECOND, Timeline, times } from './timeline.ts';

const [OK, DEAD, STALE, GONE] = ['HEALTHY', 'PLUGIN_DEAD', 'MCP_STALE', 'CLAUDE_DEAD'];
const alert = (fault) => `🔴 [cc] ${fault} on vps1`;
const RECOVERED = '✅ [cc] MCP recovered';

test.each([
  ['one bad tick is silent', [OK, DEAD, OK, DEAD, OK], []],
  ['the second alerts, once', times(30, DEAD), [alert(DEAD)]],
  ['the first healthy tick says so, once', [DEAD, DEAD, OK, OK], [alert(DEAD), RECOVERED]],
  ['two different faults confirm nothing', [DEAD, STALE, OK], []],
  ['alternating faults alert on the third', [DEAD, STALE, DEAD], [alert(DEAD)]],
  ['a different confirmed fault alerts again', [DEAD, DEAD, GONE, GONE], [alert(DEAD), alert(GONE)]],
  ['a blip of another fault does not', [DEAD, DEAD, GONE, DEAD, GONE, DEAD], [alert(DEAD)]],
  [
    'a fault that returns within its incident is not told twice',
    [DEAD, DEAD, GONE, GONE, DEAD, DEAD],
    [alert(DEAD), alert(GONE)],
  ],
  ['unknown and starting do not raise the count', [DEAD, 'UNKNOWN', 'STARTING', OK], []],
  ['nor reset it', [DEAD, 'UNKNOWN', 'STARTING', DEAD], [alert(DEAD)]],
  ['nor end an incident', [DEAD, DEAD, 'UNKNOWN', 'STARTING', DEAD], [alert(DEAD)]],
])('%s', (_, verdicts, headings) => {
  expect(new Timeline().play(verdicts).headings).toEqual(headings);
});

test('messages say what, since when, what to do, and what to resend', () => {
  expect(
    new Timeline().play(times(7, DEAD), { state: OK, backlog: { known: false } }).sent.map(({ text }) => text),
  ).toEqual([
    '🔴 [cc] PLUGIN_DEAD on vps1\nDetail.\nSince 11:42. Advice.',
    '✅ [cc] MCP recovered\nDown 11:42 to 11:49 (7 min). Resend anything from that time that got no answer.',
  ]);
});

test('a wait for input ends without a sound, and with no call to resend', () => {
  const [, end] = new Timeline().play('NEEDS_INPUT', 'NEEDS_INPUT', OK).sent;
  expect([end.silent, end.text.split('\n')[0]]).toEqual([true, '✅ [cc] NEEDS_INPUT is over on vps1']);
  expect(end.text).not.toContain('Resend');
});

test('NO_REPLY is told once for each turn, and its end is not', () => {
  const turn = (key) => times(3, { state: 'NO_REPLY', key });
  expect(new Timeline().play(turn('a'), turn('b'), OK, turn('c'), OK, turn('d')).headings).toEqual(
    times(4, '🟡 [cc] NO_REPLY on vps1'),
  );
});

test('an alert that was not accepted is kept', () => {
  const line = Object.assign(new Timeline(), { accepts: false }).play(times(5, DEAD));
  expect(Object.assign(line, { accepts: true }).play(DEAD, DEAD).headings).toEqual([alert(DEAD)]);
});

test('an incident that ended untold becomes one message', () => {
  const line = Object.assign(new Timeline(), { accepts: false }).play(DEAD, DEAD, GONE, GONE, OK);
  expect(Object.assign(line, { accepts: true }).play(OK, OK).headings).toEqual([
    '✅ [cc] PLUGIN_DEAD, CLAUDE_DEAD on vps1 was over before you could be told',
  ]);
});

test.each([
  [3, 0],
  [15, 1],
])('a Telegram outage of %i minutes leaves %i messages', (minutes, count) => {
  const host = (state) => ({ each: { '/TELEGRAM_DOWN': state } });
  const line = Object.assign(new Timeline(), { accepts: false }).play(times(minutes, host('TELEGRAM_DOWN')));
  expect(Object.assign(line, { accepts: true }).play(host(OK)).sent).toHaveLength(count);
});

test('three incidents in 30 minutes become one notice, until it has been well for 10', () => {
  const line = new Timeline().play(times(8, [DEAD, DEAD, OK]), times(9, OK));
  const flapping = '🟠 [cc] is flapping on vps1: 3 incidents in 30 min';
  expect(line.sent[4]).toMatchObject({
    text: expect.stringContaining('down now, with PLUGIN_DEAD'),
    cures: ['restart'],
  });
  expect(line.headings).toEqual([alert(DEAD), RECOVERED, alert(DEAD), RECOVERED, flapping]);
  expect(line.play(OK, DEAD, DEAD).headings.slice(5)).toEqual(['✅ [cc] is steady again', alert(DEAD)]);
  expect(line.state.ended).toHaveLength(8);
});

test('a flapping session that stays down is told after all', () => {
  const line = new Timeline().play(times(3, [DEAD, DEAD, OK]), times(13, GONE), OK);
  expect(line.headings.slice(5)).toEqual([alert(GONE), RECOVERED]);
});

test('incidents far apart are not flapping', () => {
  expect(new Timeline().play(times(4, [DEAD, DEAD, ...times(14, OK)])).headings).toEqual(
    times(4, [alert(DEAD), RECOVERED]),
  );
});

test('a fault of the account is told once, whichever of its sessions meet it, and again when it comes back', () => {
  const out = 'LOGIN_EXPIRED';
  const both = (cc, cc2) => times(3, { each: { cc, cc2 } });
  const line = new Timeline().play(both(out, OK), both(out, out), both(OK, out), both(OK, OK), both(OK, out));
  expect(line.headings).toEqual([alert(out), `✅ [cc] ${out} is over on vps1`, `🔴 [cc2] ${out} on vps1`]);
});

test('a paused session does not keep its account’s fault from the others', () => {
  const line = new Timeline().play(OK);
  line.state.pauses.cc = Infinity;
  line.play(times(2, 'USAGE_LIMIT'), times(2, { each: { cc: 'USAGE_LIMIT', cc2: 'USAGE_LIMIT' } }));
  expect(line.headings).toEqual(['🔴 [cc2] USAGE_LIMIT on vps1']);
});

test('an ending gives its proof, and a later reconnect is not taken for it', () => {
  const reset = { state: OK, topic: 'account', proof: 'The limit has reset.', cures: ['continue'] };
  const line = new Timeline().play('USAGE_LIMIT', 'USAGE_LIMIT', reset, times(2, all(DEAD, reset)), reset);
  expect(line.sent[1]).toMatchObject({
    text: expect.stringContaining('is over on vps1\nThe limit has reset.'),
    cures: ['continue'],
  });
  expect(line.sent[3].text).toBe('✅ [cc] MCP recovered\nDown 11:45 to 11:47 (2 min).');
});

test.each([
  [{ known: true, delivered: 0, lost: [] }, 'No message was waiting.'],
  [{ known: true, delivered: 2, lost: [] }, '2 messages were waiting, and Claude has them.'],
  [{ known: true, delivered: 0, lost: [{ chatId: '1', id: 1 }] }, '1 message was waiting, and Claude did not get it.'],
])('a recovery says what became of %j, and asks for no resend', (backlog, sentence) => {
  expect(new Timeline().play(DEAD, DEAD, { state: OK, backlog }).sent[1].text).toMatch(
    new RegExp(`min\\). ${sentence}$`),
  );
});

test('three lost messages are quoted and the rest counted, with a sound even after a silent reconnect', () => {
  const lost = [1, 2, 3, 4, 5].map((id) => ({ chatId: '7', id }));
  const { sent } = new Timeline({ action: 'heal' }).play(DEAD, DEAD, {
    state: OK,
    backlog: { known: true, delivered: 0, lost },
  });
  expect(sent.map(({ silent, replyTo }) => [Boolean(silent), replyTo?.id])).toEqual([
    [true, undefined],
    [true, undefined],
    [false, 1],
    [false, 2],
    [false, 3],
  ]);
  expect(sent.at(-1).quoteText).toContain('did not get this, nor 2 later messages');
});

test('a stop on purpose gets one silent notice, no repair and no recovery', () => {
  const line = new Timeline({ action: 'heal' }).play(OK, times(30, 'STOPPED'), OK, 'STOPPED');
  expect([line.headings, line.repairs]).toEqual([times(2, '⏹ [cc] STOPPED on vps1'), []]);
  expect(line.sent.every(({ silent }) => silent)).toBe(true);
});

test('turning a fault off is no recovery', () => {
  const line = new Timeline().play(DEAD, DEAD);
  line.options.off = [DEAD];
  expect(line.play(OK).headings).toEqual([alert(DEAD)]);
});

test('a warning is told once for as long as it stands', () => {
  const line = new Timeline();
  for (const keys of [['a'], ['a', 'b'], [], ['a']]) {
    line.options.warnings = keys.map((key) => ({ key, text: key }));
    line.play(OK, OK);
  }
  expect(line.sent.map(({ text }) => text.at(-1))).toEqual(['a', 'b', 'a']);
});

test('a time names its zone unless one is set', () => {
  const wall = Date.UTC(2027, 0, 4, 19, 0);
  expect(formatTime(wall, wall - 5 * 60 * MINUTE, 'Asia/Hong_Kong')).toBe('5 Jan 03:00');
  expect(formatTime(wall, wall, undefined)).toMatch(/^\d\d:\d\d [A-Z]{3}/);
});

test('ten minutes of UNKNOWN are told once, unless they are expected', () => {
  expect(new Timeline().play(times(10, 'UNKNOWN'), OK).headings).toEqual([]);
  expect(new Timeline().play(times(30, 'UNKNOWN'), OK).headings).toEqual([
    '⚠️ [cc] UNKNOWN on vps1',
    '✅ [cc] is being watched again',
  ]);
  expect(new Timeline().play(times(30, { state: 'UNKNOWN', expected: true })).headings).toEqual([]);
});

test('reminders come at their interval', () => {
  expect(new Timeline({ remindEvery: 30 * MINUTE }).play(times(65, DEAD)).headings).toEqual([
    alert(DEAD),
    '🔴 [cc] still PLUGIN_DEAD on vps1, after 31 min',
    '🔴 [cc] still PLUGIN_DEAD on vps1, after 1 h 1 min',
  ]);
});

test('a pause is silent, and a fault that outlasts it is told', () => {
  const line = new Timeline({ action: 'restart' }).play(OK);
  line.state.pauses.cc = line.clock.now + 10 * MINUTE;
  expect(line.play(DEAD, DEAD, OK, times(6, GONE)).headings).toEqual([]);
  expect(line.repairs).toEqual([]);
  expect(line.play(GONE).headings).toEqual([alert(GONE)]);
});

test.each([
  [DEAD, 0.5],
  ['POLLER_STOLEN', 0.5],
  [GONE, 20],
  [STALE, 45],
])('by the clock, %s takes %i s to confirm', (fault, seconds) => {
  const line = new Timeline({ timed: true });
  expect(line.tick(fault).recheckAt - line.clock.now).toBe(seconds * SECOND);
  line.tick(fault, seconds * SECOND - 100);
  expect(line.sent).toEqual([]);
  line.tick(fault, 100);
  expect(line.headings).toEqual([alert(fault)]);
});

test('by the clock, what may be a long wait confirms nothing', () => {
  const line = new Timeline({ timed: true }).play(times(2, { state: STALE, notBefore: Infinity }));
  expect(line.sent).toEqual([]);
  expect(line.play(STALE).headings).toEqual([alert(STALE)]);
});

test('a bad tick at shutdown does not count after the boot', () => {
  const line = new Timeline().play(GONE);
  Object.assign(line.reading, { bootId: 'second', uptime: 0, awake: 0 });
  expect(line.play(GONE).sent).toEqual([]);
});

test('under a standing API error, each failure of the link is told, repaired and ended by itself', () => {
  const line = new Timeline({ action: 'heal' }).play(
    times(60, 'API_ERROR'),
    times(5, [...times(2, all(DEAD, 'API_ERROR')), ...times(60, 'API_ERROR')]),
  );
  expect(line.headings).toEqual([alert('API_ERROR'), ...times(5, [alert(DEAD), RECOVERED])]);
  expect(line.repairs.map(({ step }) => step)).toEqual(times(5, 'reconnect'));
});

test('an old API error hides neither a new one, a dialog, a billing error nor the end of a conflict', () => {
  const old = { state: 'API_ERROR', key: '529' };
  const under = (fault) => [...times(2, all(old, fault)), old];
  const line = new Timeline().play(
    old,
    old,
    under('POLLER_CONFLICT'),
    under('NEEDS_INPUT'),
    under('BILLING_ERROR'),
    times(2, { ...old, key: '400' }),
  );
  expect(line.headings.map((heading) => heading.replace(/ \[cc\]| is over| on vps1/g, ''))).toEqual([
    '🔴 API_ERROR',
    '🔴 POLLER_CONFLICT',
    '✅ MCP recovered',
    '🔴 NEEDS_INPUT',
    '✅ NEEDS_INPUT',
    '🔴 BILLING_ERROR',
    '✅ BILLING_ERROR',
    '🔴 API_ERROR',
  ]);
});

test('a recovery that is about to show asks for another look', () => {
  const line = new Timeline({ timed: true }).play(STALE, STALE);
  expect(line.tick({ state: 'STARTING', recheckAt: 5 }).recheckAt).toBe(5);
});

test('a secret in a finding reaches neither the state nor a message', () => {
  const line = new Timeline().play(times(2, { state: 'API_ERROR', detail: 'Bad key sk-ant-api03-madeUp' }), OK);
  expect([line.sent[0].text.split('\n')[1], line.state.ended[0].detail]).toEqual(times(2, 'Bad key [secret]'));
});

test('an error that vanishes with no proof gets no recovery', () => {
  const line = new Timeline().play('CONTEXT_FULL', 'CONTEXT_FULL', { state: OK, topic: 'conversation' });
  expect(line.headings).toEqual([alert('CONTEXT_FULL')]);
});
