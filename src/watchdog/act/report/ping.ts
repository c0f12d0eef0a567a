import { MINUTE } from '../../../system/duration.ts';
import { request } from '../../../system/http.ts';
import type { Context } from '../context.ts';

/** Healthchecks may drop pings past five a minute. */
const MOST_PER_MINUTE = 4;

function pingAddress(configured: string, problem: string | undefined): string {
  const url = new URL(configured);
  if (url.pathname.includes('/api/push/')) {
    // Uptime Kuma reads only the query, and its pasted address already has one.
    url.searchParams.set('status', problem ? 'down' : 'up');
    url.searchParams.set('msg', problem ?? 'OK');
  } else if (problem) {
    url.pathname = `${url.pathname.replace(/\/$/, '')}/fail`;
  }
  return url.href;
}

/** Tells a dead man's switch that the tick ran, and whether it could do its job. */
export async function ping({ settings, store, timeLeft }: Context, problem: string | undefined): Promise<void> {
  const { state, clock } = store;
  state.recentPings = state.recentPings.filter((at) => clock.now - at < MINUTE);
  if (!settings.ping_url || state.recentPings.length >= MOST_PER_MINUTE) return;
  state.recentPings.push(clock.now);
  const timeoutMs = Math.max(500, Math.min(5000, timeLeft()));
  const { status, body } = await request(pingAddress(settings.ping_url, problem), {
    via: settings,
    method: 'GET',
    timeoutMs,
  });
  const softFailure = /^OK \((.*)\)/.exec(body)?.[1];
  if (status >= 300 || softFailure) throw new Error(softFailure ?? `HTTP ${status}`);
}
