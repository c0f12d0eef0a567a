import { expect, test } from 'vitest';
import { DEFAULTS } from '../../../src/config/schema.ts';
import { diagnose } from '../../../src/watchdog/diagnose/diagnose.ts';
import { followPolling } from '../../../src/watchdog/observe/polling.ts';
import { Timeline } from '../incident/timeline.ts';

const session = { name: 'cc', hasClaude: true, off: [], settings: { ...DEFAULTS, home: '/h', start_script: '/h/s' } };

/** A socket whose request went out `sent` seconds ago, after an answer `received` seconds ago. */
const socket = (sent, received, bytes, answers, inode = 1) => ({
  inode,
  unread: 0,
  msSinceSend: sent * 1000,
  msSinceReceive: received * 1000,
  bytesReceived: bytes,
  answers,
});
const polling = (second, inode = 1) =>
  socket(second % 30, second % 30, 180 * Math.floor(second / 30), Math.floor(second / 30), inode);

/** Ticks once a minute by the clock, on what `at(second)` says. The trouble begins at second 300. */
function watch(at, { offset, minutes = 20 }) {
  const line = new Timeline({ timed: true });
  const pollerStartedAt = line.clock.now;
  let memory: unknown;
  const told = [];
  line.wait(offset * 1000);
  for (let second = offset + 60; second < minutes * 60; second += 60) {
    const { sockets, pending = 0 } = second < 300 ? { sockets: [polling(second)] } : at(second - 300, second);
    const { clock } = line.wait(60_000);
    const followed = followPolling(memory, {
      sockets,
      now: clock.now,
      pollerStartedAt,
      silenceLimit: 90_000,
      mustPoll: true,
    });
    memory = followed.memory;
    const poller = { state: 'S', isOfficial: true, link: followed.link };
    line.tick(
      diagnose({
        session,
        clock,
        countFrom: 0,
        claude: { status: 'idle' },
        poller,
        bot: { kind: 'ok', pending, headerBytes: 150 },
      }),
      0,
    );
    told.push(
      ...line.headings.slice(told.length).map((heading) => ({ what: heading.split(' ')[2], after: second - 300 })),
    );
  }
  return told;
}

const OFFSETS = [1, 13, 29, 44, 47, 59];
const BEFORE = [1800, 10];

test.each([
  ['idle', (_, second) => ({ sockets: [polling(second)] })],
  ['a server that closes each connection', (_, second) => ({ sockets: [polling(second % 30, second)] })],
  [
    'a 429 with a two-minute wait',
    (t, second) =>
      t < 120 ? { sockets: [socket(t + 0.05, t, 2000, 11)], pending: 1 } : { sockets: [polling(second + 60)] },
  ],
  [
    'the same, answered within a kernel tick',
    (t, second) => (t < 120 ? { sockets: [socket(t, t, 2000, 11)], pending: 1 } : { sockets: [polling(second + 60)] }),
  ],
  [
    'the same, with the idle connection closed',
    (t, second) => (t < 120 ? { sockets: [], pending: 1 } : { sockets: [polling(second, 2)] }),
  ],
  ['a download of 15 minutes', (t) => ({ sockets: [socket(t + 1, 0, 2000 + t * 20_000, 11)], pending: 1 })],
  ['a message a second', (t) => ({ sockets: [socket(0.5, 0.5, 1800 + t * 430, 10 + t)] })],
])('%s stays silent', (_, at) => {
  for (const offset of OFFSETS) expect(watch(at, { offset })).toEqual([]);
});

// The handshake of each new connection makes a hung poller look as if it had just heard from Telegram.
const hung = (t) => (t < 304 ? socket(t, t, ...BEFORE) : socket(t % 304, t % 304, 270, 1, 1 + Math.floor(t / 304)));

test.each([
  ['a hung poll', (t) => ({ sockets: [hung(t)] }), 'MCP_STALE', 215],
  ['a hung poll with a message waiting', (t) => ({ sockets: [hung(t)], pending: 1 }), 'STUCK_INBOX', 190],
  ['no connection at all', () => ({ sockets: [] }), 'MCP_STALE', 240],
  [
    'a 409 loop at Telegram’s pace',
    (t) => ({ sockets: [socket(t % 3, t % 3, 1800 + t * 100, 10 + Math.floor(t / 3))] }),
    'POLLER_CONFLICT',
    180,
  ],
  ['a 502 every 3 s', (t) => ({ sockets: [socket(1.05, 1, 1800 + t * 72, 10 + Math.floor(t / 3))] }), 'MCP_STALE', 420],
])('%s is told once, and never as recovered', (_, at, what, within) => {
  for (const offset of OFFSETS) {
    const told = watch(at, { offset });
    expect(told.map((each) => each.what)).toEqual([what]);
    expect(told[0].after).toBeLessThanOrEqual(within);
  }
});

test('a hung poll that heals is recovered once a poll completes', () => {
  const heals = (t) => ({ sockets: [t < 304 ? hung(t) : polling(t - 304, 2)] });
  for (const offset of OFFSETS) expect(watch(heals, { offset }).map(({ what }) => what)).toEqual(['MCP_STALE', 'MCP']);
});

test('the official plugin is stale when its polls have failed from its start', () => {
  const failing = (_, second) => ({ sockets: [socket(9.05, 9, second * 12, Math.floor(second / 15))] });
  expect(watch(failing, { offset: 300 }).map(({ what }) => what)).toEqual(['MCP_STALE']);
});
