import { FAULTS, faultsOf } from '../../../config/faults.ts';
import { writeAtomically } from '../../../system/files.ts';
import { recentRestarts } from '../../incident/budget.ts';
import { deliverable } from '../../incident/outbox.ts';
import { hostSubject, isSession, openIncidents, pausedUntil, type Subject } from '../../model/state.ts';
import type { Context } from '../context.ts';

type Sample = [labels: Record<string, string>, value: number | boolean];

function gauge(name: string, help: string, samples: Sample[]): string {
  const quote = (value: string): string => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const rows = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([key, text]) => `${key}=${quote(text)}`);
    return `mcp_watchdog_${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${Number(value)}\n`;
  });
  return `# HELP mcp_watchdog_${name} ${help}\n# TYPE mcp_watchdog_${name} gauge\n${rows.join('')}`;
}

/** A node_exporter textfile. It holds no secret, and the exporter runs as another user. */
export function writeMetrics(context: Context): void {
  const {
    settings,
    store: { state, clock },
  } = context;
  if (!settings.metrics_file) return;
  const subjects = Object.entries(state.subjects);
  const sessions = subjects.filter(([name]) => isSession(name));
  const each = (value: (record: Subject, name: string) => Sample[1]): Sample[] =>
    sessions.map(([session, record]) => [{ session }, value(record, session)]);
  const hostFaults = faultsOf('host').flatMap((fault): Sample[] => {
    const record = state.subjects[hostSubject(fault)];
    return record ? [[{ fault }, openIncidents(record).length > 0]] : [];
  });
  const text = [
    gauge('last_tick_timestamp_seconds', 'When the last tick ran.', [[{}, Math.round(clock.wall / 1000)]]),
    gauge('sessions', 'Sessions being watched.', [[{}, sessions.length]]),
    gauge('undelivered_notices', 'Notices that no route has accepted yet.', [
      [{}, deliverable(state, clock.now).length],
    ]),
    gauge(
      'session_up',
      '0 while the session has a confirmed fault.',
      each((record) => openIncidents(record).every(({ fault }) => FAULTS[fault].silent)),
    ),
    gauge(
      'session_state',
      'What the last tick saw.',
      sessions.map(([session, { lastState }]) => [{ session, state: lastState }, 1]),
    ),
    gauge(
      'session_fault',
      'Each confirmed fault.',
      sessions.flatMap(([session, record]) =>
        openIncidents(record).map(({ fault }): Sample => [{ session, fault }, 1]),
      ),
    ),
    gauge(
      'session_paused',
      '1 while alerts and repairs are paused.',
      each((_, name) => pausedUntil(state, name, clock.now) !== undefined),
    ),
    gauge(
      'session_recent_restarts',
      'Automatic restarts in the last 2 hours.',
      each((record) => recentRestarts(record, clock).length),
    ),
    gauge(
      'session_gave_up',
      '1 when the restart budget is spent.',
      each(({ tracks }) => tracks.link?.incident?.gaveUp ?? false),
    ),
    gauge('host_fault', '1 while the host has this confirmed fault.', hostFaults),
  ].join('');
  writeAtomically(settings.metrics_file, text, 0o644);
}
