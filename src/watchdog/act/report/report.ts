import { noSessionsFound } from '../../../config/sessions.ts';
import { isWatchdogService } from '../../../system/systemd.ts';
import { trackError, tracked } from '../../store/store.ts';
import type { Context } from '../context.ts';
import { deliverable } from '../notify/deliver.ts';
import { refreshGuardCredentials } from './guard.ts';
import { writeMetrics } from './metrics.ts';
import { ping } from './ping.ts';

/** Serves those who watch the watchdog. None of it can fail a tick. */
export async function report(context: Context): Promise<void> {
  const { settings, sessions, store } = context;
  const { state } = store;
  const nothingWatched = sessions.length === 0 ? noSessionsFound(settings) : undefined;
  trackError(state, 'sessions', nothingWatched);
  if (isWatchdogService()) {
    await tracked(state, 'guard', () => refreshGuardCredentials(context));
  }
  await tracked(state, 'metrics', () => writeMetrics(context));
  const problem =
    deliverable(context).length > 0 ? 'alerts cannot be delivered' : nothingWatched && 'no sessions found';
  await tracked(state, 'ping', () => ping(context, problem));
}
