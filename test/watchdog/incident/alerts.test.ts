import { expect, test } from 'vitest';
import { MINUTE, SECOND, Timeline, times } from './timeline.ts';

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
  expect(new Timeline().play(times(7, DEAD), OK).sent.map(({ text }) => text)).toEqual([
    '🔴 [cc] PLUGIN_DEAD on vps1\nDetail.\nSince 11:42. Advice.',
    '✅ [cc] MCP recovered\nDown 11:42 to 11:49 (7 min). Resend anything from that time that got no answer.',
  ]);
});

test('a wait for input ends without a sound, and with no call to resend', () => {
  const [, end] = new Timeline().play('NEEDS_INPUT', 'NEEDS_INPUT', OK).sent;
  expect(end.silent).toBe(true);
  expect(end.text).not.toContain('Resend');
});

test('NO_REPLY is told once for each turn, and its end is not', () => {
  const turn = (key) => times(3, { state: 'NO_REPLY', key });
  expect(new Timeline().play(turn('a'), turn('b'), OK, turn('c'), OK, turn('d')).headings).toEqual(
    times(4, alert('NO_REPLY')),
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
  const flapping = '🟠 [cc] is flapping on vps1: 3 incidents in 30 min, now PLUGIN_DEAD';
  expect(line.headings).toEqual([alert(DEAD), RECOVERED, alert(DEAD), RECOVERED, flapping]);
  expect(line.play(OK, DEAD, DEAD).headings.slice(5)).toEqual(['✅ [cc] is steady again', alert(DEAD)]);
  expect(line.ended).toHaveLength(8);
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

test('a fault of the account is told once, and again when it comes back', () => {
  const out = 'LOGIN_EXPIRED';
  const line = new Timeline({ account: 'same' }).play(times(3, { each: { cc: out, cc2: out } }));
  expect(line.headings).toEqual([alert(out)]);
  // Only cc2 is written to after the login, so cc still shows the old error.
  line.play({ each: { cc: out, cc2: OK } });
  line.play(times(2, { each: { cc: out, cc2: { state: out, answeredAt: line.clock.now } } }));
  expect(line.headings).toEqual([alert(out), `🔴 [cc2] ${out} on vps1`]);
});

test('when a limit has reset, the owner may write again', () => {
  const line = new Timeline().play('USAGE_LIMIT', 'USAGE_LIMIT', { state: OK, limitHasReset: true });
  expect(line.headings[1]).toBe('✅ [cc] The usage limit has reset: you can write again');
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
  [DEAD, 2],
  ['POLLER_STOLEN', 2],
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
  const line = new Timeline({ timed: true }).play(times(2, { state: STALE, provisional: true }));
  expect(line.sent).toEqual([]);
  expect(line.play(STALE).headings).toEqual([alert(STALE)]);
});

test('a bad tick at shutdown does not count after the boot', () => {
  const line = new Timeline().play(GONE);
  Object.assign(line.reading, { bootId: 'second', uptime: 0, awake: 0 });
  expect(line.play(GONE).sent).toEqual([]);
});

test('being covered for a limit does not cover a later logout', () => {
  const both = (cc, cc2) => times(2, { each: { cc, cc2 } });
  const line = new Timeline().play(
    both('USAGE_LIMIT', 'USAGE_LIMIT'),
    both(OK, 'USAGE_LIMIT'),
    both(OK, 'LOGIN_EXPIRED'),
  );
  expect(line.headings.at(-1)).toBe('🔴 [cc2] LOGIN_EXPIRED on vps1');
});

test('under a standing API error, each failure of the link is told and repaired, until it flaps', () => {
  const error = (count) => times(count, { state: 'API_ERROR', isLinkUp: true });
  const back = '🟡 [cc] PLUGIN_DEAD is over, but API_ERROR stands';
  const line = new Timeline({ action: 'heal' }).play(error(60), times(5, [DEAD, DEAD, ...error(60)]));
  expect(line.headings).toEqual([alert('API_ERROR'), ...times(5, [alert(DEAD), back])]);
  expect(line.repairs.map(({ step }) => step)).toEqual(times(5, 'reconnect'));
  expect(line.play(times(20, [DEAD, DEAD, ...error(2)])).headings.slice(11)).toHaveLength(5);
});

test('a recovery that is about to show asks for another look', () => {
  const line = new Timeline({ timed: true }).play(STALE, STALE);
  expect(line.tick({ state: 'STARTING', recheckAt: 5 }).recheckAt).toBe(5);
});
