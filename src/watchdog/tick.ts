import { hostname } from 'node:os';
import type { Settings } from '../config/settings.ts';
import { log } from '../system/log.ts';
import type { Context } from './act/context.ts';
import { deliver } from './act/notify/deliver.ts';
import { announceReturn } from './act/report/guard.ts';
import { report } from './act/report/report.ts';
import { type Decision, decide } from './incident/decide.ts';
import { type Look, look, refuseVanishedChannels } from './look.ts';
import { appendHistory } from './store/history.ts';
import { rememberLaunches } from './store/launches.ts';
import { type Ledger, tracked } from './store/ledger.ts';

export interface Run {
  settings: Settings;
  /** Confirm faults by their settle time. */
  timed: boolean;
  timeLeft(): number;
  /** Notices that this run has already tried to send. */
  tried: Set<number>;
}

export interface Tick {
  seen: Look;
  decision: Decision;
}

export async function lookAndDecide(
  settings: Settings,
  timed: boolean,
  { state, clock }: Pick<Ledger, 'state' | 'clock'>,
): Promise<Tick> {
  refuseVanishedChannels(settings, state);
  const seen = await look(settings, state, clock);
  return { seen, decision: decide({ ...state, memory: seen.memory }, seen.cases, { clock, host: hostname(), timed }) };
}

/** Observe, diagnose, decide, act, record. Whatever is sent or tried has been saved first. */
export async function tick(run: Run, ledger: Ledger): Promise<Tick> {
  const { seen, decision } = await lookAndDecide(run.settings, run.timed, ledger);
  const { state, journal, ended, repairs } = decision;
  ledger.state = state;
  for (const { level, text } of journal) log(level, text);
  await tracked(state, 'history', () => appendHistory(ledger.dir, ended));
  await tracked(state, 'launches', () => rememberLaunches(ledger.dir, seen.launches));
  ledger.save();

  const context: Context = { ...run, sessions: seen.sessions, ledger };
  announceReturn(context);
  // Side by side, so that a slow Telegram does not delay the repair.
  const repairing =
    repairs.length > 0 &&
    import('./act/repair/repair.ts').then(({ runRepairs }) => runRepairs(context, repairs, seen.host.strays));
  await Promise.all([deliver(context, run.tried), repairing]);
  await deliver(context, run.tried);
  await report(context);
  ledger.save();
  return { seen, decision };
}
