import { noSessionsFound } from '../../../config/sessions.ts';
import { isWatchdogService } from '../../../system/systemd.ts';
import { deliverable } from '../../incident/outbox.ts';
import { trackError, tracked } from '../../store/store.ts';
import type { Context } from '../context.ts';
import { refreshGuardCredentials } from './guard.ts';

/** Serves those who watch the watchdog. None of it can fail a tick. */
export async function report(context: Context): Promise<void> {
  const { settings, sessions, store } = context;
  const { state } = store;
  const nothingWatched = sessions.length === 0 ? noSessionsFound(settings) : undefined;
  trackError(state, 'sessions', nothingWatched);
  if (isWatchdogService()) {
    await tracked(state, 'guard', () => refreshGuardCredentials(context));
  }
  await tracked(
    state,
    'metrics',
    async () => settings.metrics_file && (await import('./metrics.ts')).writeMetrics(context),
  );
  const problem =
    deliverable(state, store.clock.now).length > 0
      ? 'alerts cannot be delivered'
      : nothingWatched && 'no sessions found';
  await tracked(state, 'ping', async () => settings.ping_url && (await import('./ping.ts')).ping(context, problem));
}
