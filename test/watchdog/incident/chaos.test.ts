import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ALL } from '../../../src/watchdog/model/state.ts';
import { MINUTE, Timeline } from './timeline.ts';

// Written out rather than taken from the fault table, so that a slip there is caught too.
const CURABLE = ['CLAUDE_DEAD', 'PLUGIN_DEAD', 'STUCK_INBOX', 'MCP_STALE', 'CLAUDE_FROZEN'];
const NOTIFY_ONLY = [
  'LOGIN_EXPIRED',
  'USAGE_LIMIT',
  'TOKEN_REJECTED',
  'POLLER_CONFLICT',
  'CONTEXT_FULL',
  'CHANNEL_OFF',
];
const CRASHES = ['before saving', 'before acting', 'while repairing', 'after sending'];
const WEEK_IN_TICKS = 7 * 24 * 60;

const rarely = (arbitrary, weight = 12) => fc.oneof({ arbitrary: fc.constant(undefined), weight }, arbitrary);
const stretch = fc.record({
  state: fc.oneof(
    { arbitrary: fc.constant('HEALTHY'), weight: 2 },
    fc.constantFrom(...CURABLE, ...NOTIFY_ONLY),
    fc.constantFrom(...CURABLE),
    fc.constantFrom('UNKNOWN', 'STARTING'),
  ),
  ticks: fc.oneof(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 90 })),
  sendsFail: rarely(fc.constant(true), 4),
  crash: rarely(fc.record({ when: fc.constantFrom(...CRASHES), tick: fc.nat(3) }), 3),
  pause: rarely(fc.record({ of: fc.constantFrom('cc', ALL), minutes: fc.integer({ min: 1, max: 120 }) })),
  clockStep: rarely(fc.integer({ min: -3000, max: 3000 })),
});

/** Plays the stretches, and keeps its own account of what happened in real minutes. */
function simulate(stretches, options) {
  const line = new Timeline(options);
  const log = { repairs: [], owed: [], excused: new Set(), ticks: 0 };
  let [pausedUntil, run, outage] = [0, { state: 'HEALTHY', ticks: 0 }, 0];
  const calm = { state: 'HEALTHY', ticks: 140 };
  for (const { state, ticks, sendsFail, crash, pause, clockStep = 0 } of [...stretches, calm]) {
    line.accepts = !sendsFail;
    line.reading.wall += clockStep * MINUTE;
    if (pause) {
      line.state.pauses = { [pause.of]: line.clock.now + pause.minutes * MINUTE };
      pausedUntil = log.ticks + pause.minutes;
    }
    for (let tick = 0; tick < ticks; tick++) {
      const minute = ++log.ticks;
      const crashes = crash?.tick === tick ? crash.when : undefined;
      const decision = line.wait(MINUTE).decide({ cc: state });
      if (crashes === 'before saving') continue;
      line.state = decision.state;

      const isPaused = minute < pausedUntil;
      run = { state, ticks: run.state === state ? run.ticks + 1 : 1 };
      if (state === 'HEALTHY') outage = minute;
      const { incident, flapping } = line.state.subjects.cc;
      if (run.ticks >= 2 && !isPaused && [...CURABLE, ...NOTIFY_ONLY].includes(state)) {
        log.owed.push({
          state,
          minute,
          incident: incident?.id,
          isFlapping: Boolean(flapping),
          sentBefore: line.sent.length,
        });
      }
      if (crashes === 'before acting') continue;
      for (const repair of decision.repairs) {
        line.repair(repair, { finishes: crashes !== 'while repairing' });
        log.repairs.push({ ...repair, minute, state, isPaused, outage });
      }
      const unrecorded = crashes === 'after sending' && structuredClone(line.state);
      line.deliver();
      if (unrecorded) {
        for (const { id } of unrecorded.outbox) log.excused.add(id);
        line.state = unrecorded;
      }
    }
  }
  return { ...log, sent: line.sent };
}

function expectEachFaultTold({ owed, sent }) {
  const alerts = new Set(sent.map(({ incident, fault }) => `${incident} ${fault}`));
  const untold = owed.filter(({ state, incident, isFlapping, sentBefore }) => {
    if (alerts.has(`${incident} ${state}`)) return false;
    if (isFlapping) return !sent.some(({ text }) => text.includes('is flapping'));
    return !sent.slice(sentBefore).some(({ text }) => text.startsWith('✅') && text.includes(state));
  });
  expect(untold).toEqual([]);
}

function expectNoneToldTwice({ sent, excused }) {
  const alerts = sent
    .filter(({ fault, id }) => fault && !excused.has(id))
    .map(({ incident, fault }) => `${incident} ${fault}`);
  expect(alerts).toEqual([...new Set(alerts)]);
}

function expectAlertBeforeRecovery({ sent }) {
  const once = [...new Map(sent.map((notice) => [notice.id, notice])).values()];
  const story = once
    .map(({ text }) => (text.startsWith('🔴') ? 'a' : text.includes('MCP recovered') ? 'r' : ''))
    .join('');
  expect(story).not.toMatch(/(^|r)r/);
}

function expectOnlyUsefulRepairs({ repairs }) {
  expect(repairs.filter(({ state, isPaused }) => isPaused || !CURABLE.includes(state))).toEqual([]);
}

function expectBudgetKept({ repairs }) {
  const restarts = repairs.filter(({ step }) => step === 'restart');
  const over = restarts.filter(
    ({ minute, outage }, at) =>
      minute - (restarts[at - 1]?.minute ?? -Infinity) < 6 ||
      restarts[at - 3]?.outage === outage ||
      minute - (restarts[at - 5]?.minute ?? -Infinity) < 120,
  );
  expect(over).toEqual([]);
}

test('the promises hold through weeks of faults, failed sends, crashes, pauses and clock steps', () => {
  const totals = { ticks: 0, sent: 0, repairs: 0 };
  const options = fc.record({ action: fc.constantFrom('restart', 'heal'), timed: fc.boolean() });
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 150, size: 'max' }), options, (stretches, chosen) => {
      const story = simulate(stretches, chosen);
      expectEachFaultTold(story);
      expectNoneToldTwice(story);
      expectAlertBeforeRecovery(story);
      expectOnlyUsefulRepairs(story);
      expectBudgetKept(story);
      totals.ticks += story.ticks;
      totals.sent += story.sent.length;
      totals.repairs += story.repairs.length;
    }),
    { seed: Number(process.env.CHAOS_SEED ?? 2027), numRuns: Number(process.env.CHAOS_RUNS ?? 60), endOnFailure: true },
  );
  expect(totals.ticks).toBeGreaterThan(4 * WEEK_IN_TICKS);
  expect(Math.min(totals.sent, totals.repairs)).toBeGreaterThan(500);
}, 120_000);
