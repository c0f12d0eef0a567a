import { FAULTS, SESSION_TOPICS } from '../../../src/config/faults.ts';
import { advanceClock } from '../../../src/system/clock.ts';
import { recordAttempt, recordResult } from '../../../src/watchdog/incident/budget.ts';
import { decide } from '../../../src/watchdog/incident/decide.ts';
import { incidentHolder } from '../../../src/watchdog/incident/holder.ts';
import { markDelivered } from '../../../src/watchdog/incident/outbox.ts';
import { emptyState, pausedUntil } from '../../../src/watchdog/model/state.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

function verdictOf(given) {
  const verdict = typeof given === 'string' ? { state: given } : given;
  const hasAdvice = !['HEALTHY', 'STARTING', 'UNKNOWN'].includes(verdict.state);
  return { detail: 'Detail.', ...(hasAdvice && { advice: 'Advice.' }), ...verdict };
}

/** The verdict on one topic, out of all that is given for a session. A state that is no fault is the link's. */
function verdictOn(topic, given) {
  const verdicts = (given.all ?? [given]).map(verdictOf);
  return (
    verdicts.find((each) => (each.topic ?? FAULTS[each.state]?.topic ?? 'link') === topic) ??
    verdictOf({ state: 'HEALTHY', proof: topic === 'link' ? undefined : 'Proof.' })
  );
}

/** Several faults of one session at once. */
export const all = (...verdicts) => ({ all: verdicts });

/** The pure core, driven as a tick drives it, with a Telegram and a start script that do as they are told. */
export class Timeline {
  state = emptyState();
  reading = { bootId: 'first', uptime: 1e6, awake: 1e6, wall: Date.UTC(2027, 0, 4, 11, 41) };
  accepts = true;
  /** Why each kind of repair fails. */
  problems = {};
  report = {};
  sent = [];
  repairs = [];

  constructor(options = {}) {
    this.options = { action: 'notify', timed: false, accounts: [['cc', 'cc2']], ...options };
  }

  get clock() {
    return advanceClock(this.state.clock, this.reading);
  }

  /** The first line of each message. */
  get headings() {
    return this.sent.map(({ text }) => text.split('\n')[0]);
  }

  wait(ms) {
    for (const key of ['uptime', 'awake', 'wall']) this.reading[key] += ms;
    return this;
  }

  decide(verdicts) {
    const { accounts, timed, warnings, ...policy } = this.options;
    const cases = Object.entries(verdicts).flatMap(([subject, given]) =>
      subject.startsWith('/')
        ? { ...policy, subject, topic: 'host', verdict: verdictOf(given) }
        : SESSION_TOPICS.map((topic) => ({
            ...policy,
            subject,
            topic,
            verdict: verdictOn(topic, given),
            obstacles: given.obstacles,
          })),
    );
    for (const sessions of accounts.map((names) => names.filter((name) => verdicts[name]))) {
      const affected = sessions.filter((name) => verdictOn('account', verdicts[name]).advice);
      const subject = incidentHolder(sessions, affected, this.state, this.clock);
      if (!subject) continue;
      cases.push({
        ...policy,
        subject,
        topic: 'account',
        affected,
        verdict: verdictOn('account', verdicts[affected[0] ?? subject]),
      });
    }
    return decide(this.state, cases, { clock: this.clock, host: 'vps1', timezone: 'UTC', timed, warnings });
  }

  deliver() {
    const { now } = this.clock;
    const notices = this.accepts
      ? this.state.outbox.filter(({ subject }) => !pausedUntil(this.state, subject, now))
      : [];
    this.sent.push(...notices);
    markDelivered(this.state, notices, now, this.bot);
  }

  repair({ subject, step }, { finishes = true } = {}) {
    const { state, clock } = this;
    const repair = { step, at: clock.now };
    recordAttempt(state.subjects[subject], repair, clock);
    this.repairs.push({ subject, step, minute: (clock.uptime - 1e6) / MINUTE });
    const reason = this.problems[step];
    if (finishes)
      recordResult(state.subjects[subject], repair, reason ? { ok: false, reason } : { ok: true, ...this.report });
  }

  /** One tick, `after` the last. Takes a verdict for the session cc, or one for each subject under `each`. */
  tick(given, after = MINUTE) {
    this.wait(after);
    const decision = this.decide(given.each ?? { cc: given });
    this.state = decision.state;
    for (const repair of decision.repairs) this.repair(repair);
    this.deliver();
    return decision;
  }

  play(...verdicts) {
    for (const verdict of verdicts.flat()) this.tick(verdict);
    return this;
  }
}

export const times = (count, verdict) => Array.from({ length: count }, () => verdict).flat();
