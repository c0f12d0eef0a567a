import fc from 'fast-check';
import { expect, test } from 'vitest';
import { all, MINUTE, Timeline } from './timeline.ts';

// Written out rather than taken from the fault table, so that a slip there is caught too.
const CURABLE = ['CLAUDE_DEAD', 'PLUGIN_DEAD', 'STUCK_INBOX', 'MCP_STALE', 'CLAUDE_FROZEN'];
const FAULTS = {
  link: [...CURABLE, 'TOKEN_REJECTED', 'POLLER_CONFLICT', 'CHANNEL_OFF'],
  account: ['LOGIN_EXPIRED', 'USAGE_LIMIT'],
  conversation: ['CONTEXT_FULL', 'API_ERROR'],
};
const ACCOUNTS = [['a1', 'a2'], ['b1']];
const SESSIONS = ACCOUNTS.flat();
const CRASHES = ['before saving', 'before acting', 'while repairing', 'after sending'];
const WEEK_IN_TICKS = 7 * 24 * 60;

const topicOf = (fault) => Object.keys(FAULTS).find((topic) => FAULTS[topic].includes(fault));
/** What has one incident at a time: a session's topic, or a whole account. */
const unitOf = (session, topic) => `${topic === 'account' ? session[0] : session} ${topic}`;

const rarely = (arbitrary, weight = 12) => fc.oneof({ arbitrary: fc.constant(undefined), weight }, arbitrary);
const change = (topic, ...more) =>
  fc.record({
    topic: fc.constant(topic),
    state: fc.oneof(fc.constant('HEALTHY'), fc.constantFrom(...FAULTS[topic], ...more)),
  });
/** One topic of one session changes, everything else stays as it was, and some ticks pass. */
const stretch = fc.record({
  session: fc.constantFrom(...SESSIONS),
  change: fc.oneof(
    { arbitrary: change('link', 'UNKNOWN', 'STARTING'), weight: 3 },
    change('account'),
    change('conversation'),
  ),
  ticks: fc.oneof(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 40 })),
  sendsFail: rarely(fc.constant(true), 4),
  crash: rarely(fc.record({ when: fc.constantFrom(...CRASHES), tick: fc.nat(3) }), 3),
  pause: rarely(fc.record({ of: fc.constantFrom(...SESSIONS, '/all'), minutes: fc.integer({ min: 1, max: 60 }) })),
  clockStep: rarely(fc.integer({ min: -3000, max: 3000 })),
});

function applyChange(truth, session, { topic, state }) {
  truth[session][topic] = state;
  if (topic !== 'account') return;
  // An account has one state, which its other sessions show only if they have met a fault of it.
  for (const other of ACCOUNTS.find((names) => names.includes(session))) {
    if (truth[other].account !== 'HEALTHY') truth[other].account = state;
  }
}

/** Follows, by the truth alone, each run of ticks in which a unit was not healthy. */
function followOutages(log, truth, isPaused) {
  const states = new Map();
  for (const session of SESSIONS) {
    for (const [topic, state] of Object.entries(truth[session])) {
      const unit = unitOf(session, topic);
      const known = states.get(unit);
      if (!known || known.state === 'HEALTHY') states.set(unit, { state, isPaused: isPaused(session) });
    }
  }
  for (const [unit, { state, isPaused }] of states) {
    if (state === 'HEALTHY') {
      if (log.open[unit]) log.open[unit].endedAt = log.ticks;
      log.open[unit] = undefined;
      continue;
    }
    if (!log.open[unit]) {
      log.open[unit] = { unit, from: log.ticks, owed: new Set() };
      log.outages.push(log.open[unit]);
    }
    const outage = log.open[unit];
    outage.run = outage.state === state && !isPaused ? outage.run + 1 : Number(!isPaused);
    outage.state = state;
    if (outage.run >= 2 && topicOf(state)) outage.owed.add(state);
  }
}

/** Plays the stretches, and keeps its own account of what happened in real minutes. */
function simulate(stretches, options) {
  const line = new Timeline({ ...options, accounts: ACCOUNTS });
  const log = { repairs: [], outages: [], open: {}, postedAt: new Map(), ticks: 0 };
  const healthy = () => ({ link: 'HEALTHY', account: 'HEALTHY', conversation: 'HEALTHY' });
  const truth = Object.fromEntries(SESSIONS.map((name) => [name, healthy()]));
  let paused = {};
  const isPaused = (session) => [session, '/all'].includes(paused.of) && log.ticks < paused.until;
  for (const { session, change, ticks, sendsFail, crash, pause, clockStep = 0 } of [...stretches, { ticks: 75 }]) {
    if (change) applyChange(truth, session, change);
    else for (const name of SESSIONS) truth[name] = healthy();
    line.accepts = !sendsFail;
    line.reading.wall += clockStep * MINUTE;
    if (pause) {
      line.state.pauses = { [pause.of]: line.clock.now + pause.minutes * MINUTE };
      paused = { of: pause.of, until: log.ticks + pause.minutes };
    }
    const verdicts = Object.fromEntries(SESSIONS.map((name) => [name, all(...Object.values(truth[name]))]));
    for (let tick = 0; tick < ticks; tick++) {
      const minute = ++log.ticks;
      const crashes = crash?.tick === tick ? crash.when : undefined;
      const decision = line.wait(MINUTE).decide(verdicts);
      if (crashes === 'before saving') continue;
      line.state = { ...decision.state, ended: [] };
      followOutages(log, truth, isPaused);
      for (const { id } of line.state.outbox) if (!log.postedAt.has(id)) log.postedAt.set(id, minute);
      if (crashes === 'before acting') continue;
      for (const repair of decision.repairs) {
        const { subject } = repair;
        line.repair(repair, { finishes: crashes !== 'while repairing' });
        log.repairs.push({
          ...repair,
          minute,
          state: truth[subject].link,
          isPaused: isPaused(subject),
          outage: log.open[unitOf(subject, 'link')],
        });
      }
      const unrecorded = crashes === 'after sending' && structuredClone(line.state);
      line.deliver();
      if (unrecorded) line.state = unrecorded;
    }
  }
  // A crash after sending repeats a notice, which is the one repeat allowed.
  const sent = [...new Map(line.sent.map((notice) => [notice.id, notice])).values()];
  return {
    ...log,
    sent: sent.map((notice) => ({ ...notice, minute: log.postedAt.get(notice.id), unit: unitIn(notice) })),
  };
}

/** The unit that a message is about, as its reader would tell. */
function unitIn({ subject, text }) {
  const topic = text.includes('MCP recovered') ? 'link' : topicOf(/[A-Z]+_[A-Z]+/.exec(text)?.[0]);
  return topic && unitOf(subject, topic);
}

const during = ({ unit, from, endedAt }, sent) =>
  sent.filter((each) => each.unit === unit && each.minute >= from && each.minute <= endedAt);
const wasFlapping = ({ unit, endedAt }, sent) =>
  sent.some((each) => each.unit === unit && each.minute <= endedAt && each.text.includes('is flapping'));

function expectEachFaultTold({ outages, sent }) {
  const untold = outages.filter((outage) => {
    const texts = during(outage, sent)
      .map(({ text }) => text)
      .join();
    const isHeld = outage.endedAt - outage.from < 25 && wasFlapping(outage, sent);
    return (
      !isHeld && [...outage.owed].some((fault) => !texts.includes(fault)) && !wasFlapping(outage, during(outage, sent))
    );
  });
  expect(untold).toEqual([]);
}

function expectNoneToldTwice({ outages, sent }) {
  for (const outage of outages) {
    const faults = during(outage, sent).flatMap(({ fault }) => fault ?? []);
    expect(faults).toEqual([...new Set(faults)]);
  }
}

function expectTrueEndings({ outages, sent }) {
  const endings = sent.filter(({ text, unit }) => unit && text.startsWith('✅'));
  const isEndOf = (outage, { unit, minute }) => outage.unit === unit && outage.endedAt === minute;
  expect(endings.filter((ending) => !outages.some((outage) => isEndOf(outage, ending)))).toEqual([]);
  const told = outages.filter((outage) => during(outage, sent).some(({ fault }) => fault));
  expect(told.filter((outage) => endings.filter((ending) => isEndOf(outage, ending)).length !== 1)).toEqual([]);
}

function expectOnlyUsefulRepairs({ repairs }) {
  expect(repairs.filter(({ state, isPaused }) => isPaused || !CURABLE.includes(state))).toEqual([]);
}

function expectBudgetKept({ repairs }) {
  for (const session of SESSIONS) {
    const restarts = repairs.filter(({ step, subject }) => step === 'restart' && subject === session);
    const over = restarts.filter(
      ({ minute, outage }, at) =>
        (restarts[at - 1]?.outage === outage && minute - restarts[at - 1].minute < 3) ||
        restarts[at - 3]?.outage === outage ||
        minute - (restarts[at - 5]?.minute ?? -Infinity) < 120,
    );
    expect(over).toEqual([]);
  }
}

test('the promises hold through weeks of overlapping faults, failed sends, crashes, pauses and clock steps', () => {
  const totals = { ticks: 0, sent: 0, repairs: 0 };
  const options = fc.record({ action: fc.constantFrom('restart', 'heal'), timed: fc.boolean() });
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 120, size: 'max' }), options, (stretches, chosen) => {
      const story = simulate(stretches, chosen);
      expectEachFaultTold(story);
      expectNoneToldTwice(story);
      expectTrueEndings(story);
      expectOnlyUsefulRepairs(story);
      expectBudgetKept(story);
      totals.ticks += story.ticks;
      totals.sent += story.sent.length;
      totals.repairs += story.repairs.length;
    }),
    { seed: Number(process.env.CHAOS_SEED ?? 2027), numRuns: Number(process.env.CHAOS_RUNS ?? 45), endOnFailure: true },
  );
  expect(totals.ticks).toBeGreaterThan(2 * WEEK_IN_TICKS);
  expect(Math.min(totals.sent, totals.repairs)).toBeGreaterThan(300);
}, 120_000);
