import { describe, expect, test } from 'vitest';
import { DEFAULTS } from '../../../src/config/schema.ts';
import { diagnose } from '../../../src/watchdog/diagnose/diagnose.ts';
import { linkIncident } from '../../../src/watchdog/model/state.ts';
import { isInDoubt } from '../../../src/watchdog/observe/bot.ts';
import { followPolling } from '../../../src/watchdog/observe/polling.ts';
import { Timeline } from '../incident/timeline.ts';
import { NETWORKS, PollerModel, SECOND } from './poller-model.ts';

const MINUTE = 60 * SECOND;
const END = 16 * MINUTE;
const session = { name: 'cc', hasClaude: true, off: [], settings: { ...DEFAULTS, home: '/h', state_dir: '/h/state' } };

/** Where in the minute the ticks fall, and when the trouble begins. Polls begin at about :00 and :30. */
const TIMINGS = [
  [1, 181],
  [13, 194],
  [29, 215],
  [32, 209],
  [47, 238],
  [59, 181],
].map(([tick, fault]) => ({ firstTick: tick * SECOND, faultAt: fault * SECOND }));

interface Story {
  /** The poller's calls. When they end, it polls. */
  play(poller: PollerModel, faultAt: number): void;
  /** What else a look shows, this long after the trouble began. */
  facts?(sinceFault: number): { pending?: number; isRejected?: boolean; state?: string; status?: string };
}

/** Ticks once a minute, and whenever the policy asks for it. */
function watch(network, { play, facts }: Story, { firstTick, faultAt }) {
  const model = new PollerModel(network);
  play(model, faultAt);
  model.until(END, model.poll);
  const line = new Timeline({ timed: true });
  const start = line.clock;
  const result = { told: [], delays: [], looks: 0, questions: 0 };
  let memory: unknown;
  let doubted = false;
  for (let time = firstTick; time < END; result.looks++) {
    const { clock } = line.wait(start.uptime + time - line.clock.uptime);
    const {
      pending = 0,
      isRejected = false,
      state = 'S',
      status = 'idle',
    } = (time > faultAt && facts?.(time - faultAt)) || {};
    const sockets = model.socketsAt(time);
    const inodes = sockets.map(({ inode }) => inode);
    const look = { sockets, inodes, now: clock.now, pollerStartedAt: start.now, isOfficial: true };
    const followed = followPolling(memory, look);
    memory = followed.memory;
    const outage = linkIncident(line.state, 'cc');
    const poller = { state, isOfficial: true, link: followed.link };
    const seen = { session, clock, countFrom: 0, claude: { status }, poller, outage, openFault: outage?.fault };
    if (isInDoubt(seen, { doubted })) {
      seen.bot = isRejected ? { kind: 'rejected' } : { kind: 'ok', pending, headerBytes: 150 };
      doubted = isRejected;
      result.questions++;
    }
    const { recheckAt } = line.tick(diagnose(seen), 0);
    for (const heading of line.headings.slice(result.told.length)) {
      result.told.push(heading.startsWith('✅') ? '✅' : heading.split(' ')[2]);
      result.delays.push((time - faultAt) / SECOND);
    }
    const nextMinute = firstTick + (Math.floor((time - firstTick) / MINUTE) + 1) * MINUTE;
    time = Math.min(nextMinute, Math.max(time + 250, recheckAt - start.now));
  }
  return result;
}

const watchAll = (network, story: Story) => TIMINGS.map((timing) => ({ ...timing, ...watch(network, story, timing) }));
const waiting =
  (until = Infinity) =>
  (since) => ({ pending: since < until ? 1 : 0 });

/** Healthy until the fault, which ends the poll that is out. Then `step` repeats for `length`. */
const from =
  (step, length = END) =>
  (poller, faultAt) => {
    poller.pollUntil(faultAt, (heldMs) => step(poller, heldMs));
    poller.until(faultAt + length, () => step(poller));
  };
const chatting = (everyMs) => from((poller, heldMs = everyMs) => poller.chat(heldMs));
const hanging = (length?) => from((poller) => poller.hang(), length);
const conflicting = (lapMs, length?) => from((poller, heldMs = lapMs) => poller.conflictLap(heldMs), length);
const refusing = (pauseMs, length?) => from((poller, heldMs = 0) => poller.refuse(heldMs, pauseMs), length);

const HARMLESS: Record<string, Story> = {
  'an idle poller': { play() {} },
  'a 429 with a two-minute wait': { play: refusing(2 * MINUTE, 1) },
  'the same with a message waiting': { play: refusing(2 * MINUTE, 1), facts: waiting(2 * MINUTE) },
  'a download of 10 minutes': {
    play: (poller, faultAt) =>
      poller.pollUntil(faultAt, (heldMs) => [poller.chat(heldMs), poller.download(10 * MINUTE)]),
    facts: waiting(10 * MINUTE),
  },
  'a message every 2 s': { play: chatting(2 * SECOND), facts: () => ({ status: 'busy', pending: 1 }) },
  'a message every 5 s': { play: chatting(5 * SECOND), facts: () => ({ status: 'busy' }) },
  'a message every 11 s': { play: chatting(11 * SECOND), facts: () => ({ status: 'busy' }) },
  'a minute of 502s': { play: refusing(3 * SECOND, MINUTE), facts: waiting(MINUTE) },
};

function expectTold(network, story: Story, told, withinSeconds) {
  for (const run of watchAll(network, story)) {
    expect(run).toMatchObject({ told });
    expect(run.delays[0], JSON.stringify(run)).toBeLessThanOrEqual(withinSeconds);
  }
}

describe.each(Object.entries(NETWORKS))('%s', (_, network) => {
  test.each(Object.keys(HARMLESS))('%s stays silent', (name) => {
    expect(watchAll(network, HARMLESS[name]).filter(({ told }) => told.length > 0)).toEqual([]);
  });

  test('a revoked token is told in 65 s, and only once', () => {
    expectTold(network, { play: refusing(15 * SECOND), facts: () => ({ isRejected: true }) }, ['TOKEN_REJECTED'], 65);
  });

  test('a stopped poller is told in 65 s, with or without a message waiting', () => {
    expectTold(network, { play: hanging(), facts: () => ({ state: 'T', pending: 1 }) }, ['STUCK_INBOX'], 65);
    expectTold(network, { play: hanging(), facts: () => ({ state: 'T' }) }, ['MCP_STALE'], 65);
  });

  test('a hung poll is never taken for recovered when it reconnects, but is once a poll completes', () => {
    expectTold(network, { play: hanging() }, ['MCP_STALE'], 200);
    expectTold(network, { play: hanging(1) }, ['MCP_STALE', '✅'], 200);
  });
});

describe.each(['behind nginx', 'on loopback'])('%s, where connections are reused', (name) => {
  const network = NETWORKS[name];

  test('an idle poller costs no extra look and no question after its first poll', () => {
    for (const { looks, questions } of watchAll(network, HARMLESS['an idle poller'])) {
      expect([looks, questions <= 1]).toEqual([END / MINUTE, true]);
    }
  });

  test('a hung poll is told in 95 s', () => {
    expectTold(network, { play: hanging(), facts: waiting() }, ['STUCK_INBOX'], 95);
    expectTold(network, { play: hanging() }, ['MCP_STALE'], 95);
  });

  test.each([50, 3000, 6000])('a 409 loop of %i ms a lap is told in 95 s, and recovers only when it ends', (lapMs) => {
    const facts = () => ({ status: 'busy' });
    const endsAfter = 6 * MINUTE;
    for (const run of watchAll(network, { play: conflicting(lapMs, endsAfter), facts })) {
      expect(run).toMatchObject({ told: ['POLLER_CONFLICT', '✅'] });
      expect([run.delays[0] <= 95, run.delays[1] > endsAfter / SECOND], JSON.stringify(run)).toEqual([true, true]);
    }
  });
});

test('a poller whose every request is refused is stale after five minutes', () => {
  expectTold(NETWORKS['behind nginx'], { play: refusing(3 * SECOND) }, ['MCP_STALE'], 420);
});

test('a token that becomes valid is no recovery while the poller is still refused', () => {
  const story = { play: refusing(15 * SECOND), facts: (since) => ({ isRejected: since < 2 * MINUTE }) };
  expectTold(NETWORKS['behind nginx'], story, ['TOKEN_REJECTED', 'MCP_STALE'], 65);
});

test('a connection that the server has closed counts as heard from only if the poller closed it too', () => {
  const model = new PollerModel(NETWORKS['behind nginx']);
  model.until(MINUTE, model.poll);
  const look = { pollerStartedAt: 0, isOfficial: true };
  const { memory } = followPolling(undefined, { ...look, sockets: model.socketsAt(40_000), inodes: [1], now: 40_000 });
  const heardAt = (inodes) => followPolling(memory, { ...look, sockets: [], inodes, now: 140_000 }).link.heardAt;
  expect([heardAt([1]), heardAt([])]).toEqual([memory.heardAt, 140_000]);
});

test('looks five minutes apart tell a completed poll from a hung one that was replaced', () => {
  const hasCompleted = (step) => {
    const model = new PollerModel(NETWORKS['behind nginx']);
    model.until(7 * MINUTE, model[step]);
    const look = (now) => ({ sockets: model.socketsAt(now), inodes: [], now, pollerStartedAt: 0, isOfficial: true });
    return followPolling(followPolling(undefined, look(10_000)).memory, look(310_000)).link.hasCompletedPoll;
  };
  expect([hasCompleted('poll'), hasCompleted('hang')]).toEqual([true, false]);
});
