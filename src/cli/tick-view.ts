import { noSessionsFound } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { toStatus } from '../watchdog/control/status.ts';
import { label } from '../watchdog/incident/lexicon.ts';
import { peekState } from '../watchdog/store/store.ts';
import { lookAndDecide, type Tick } from '../watchdog/tick.ts';
import { print } from './output.ts';
import { statusTable } from './status-table.ts';

export function showTick(settings: Settings, { seen, decision: { state } }: Tick): void {
  if (seen.sessions.length === 0) print(noSessionsFound(settings));
  else if (state.clock) print(statusTable(toStatus(seen, state, state.clock), settings.timezone));
}

export async function dryRun(settings: Settings, timed: boolean): Promise<void> {
  const tick = await lookAndDecide(settings, timed, peekState(settings.state_dir));
  const { state, repairs } = tick.decision;
  showTick(settings, tick);
  for (const { text } of state.outbox) print(`\nWould send:\n${text}`);
  for (const { subject, step } of repairs) print(`\nWould try a ${step} of ${label(subject)}.`);
  print('\nDry run: nothing was sent, repaired or saved.');
}
