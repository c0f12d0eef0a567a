import { advanceClock } from '../../../src/system/clock.ts';
import { decide } from '../../../src/watchdog/incident/decide.ts';
import { markDelivered } from '../../../src/watchdog/incident/outbox.ts';
import { recordAttempt, recordOutcome } from '../../../src/watchdog/incident/repair.ts';
import { emptyState, pausedUntil } from '../../../src/watchdog/model/state.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export function verdictOf(given) {
  const verdict = typeof given === 'string' ? { state: given } : given;
  const isFault = !['HEALTHY', 'STARTING', 'UNKNOWN'].includes(verdict.state);
  return { detail: 'Detail.', ...(isFault && { advice: 'Advice.' }), ...verdict };
}

/** The pure core, driven as a tick drives it, with a Telegram and a start script that do as they are told. */
export class Timeline {
  state = emptyState();
  reading = { bootId: 'first', uptime: 1e6, awake: 1e6, wall: new Date(2027, 0, 4, 11, 41).getTime() };
  accepts = true;
  scriptProblem = undefined;
  sent = [];
  repairs = [];
  ended = [];

  constructor(options = {}) {
    this.options = { action: 'notify', timed: false, ...options };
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
    const cases = Object.entries(verdicts).map(([subject, given]) => ({
      ...this.options,
      subject,
      verdict: verdictOf(given),
    }));
    return decide(this.state, cases, { clock: this.clock, host: 'vps1', timed: this.options.timed });
  }

  deliver() {
    const { now } = this.clock;
    const notices = this.accepts
      ? this.state.outbox.filter(({ subject }) => !pausedUntil(this.state, subject, now))
      : [];
    this.sent.push(...notices);
    markDelivered(this.state, notices, now);
  }

  repair({ subject, step }, { finishes = true } = {}) {
    const { state, clock } = this;
    const at = { state, record: state.subjects[subject], journal: [], subject, host: 'vps1', clock };
    const repair = { step };
    recordAttempt(at, repair);
    this.repairs.push({ subject, step, minute: (clock.uptime - 1e6) / MINUTE });
    if (finishes) recordOutcome(at, repair, this.scriptProblem);
  }

  /** One tick, `after` the last. Takes a verdict for the session cc, or one for each subject under `each`. */
  tick(given, after = MINUTE) {
    this.wait(after);
    const decision = this.decide(given.each ?? { cc: given });
    this.state = decision.state;
    this.ended.push(...decision.ended);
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
