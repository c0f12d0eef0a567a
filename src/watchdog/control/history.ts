import { sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { type Episode, toEpisode } from '../incident/decide.ts';
import { watchedSessions } from '../look.ts';
import { readHistory } from '../store/history.ts';
import { peekState } from '../store/ledger.ts';

export interface SessionHistory {
  name: string;
  /** Where its uptime is counted from: the start of the period, or when it was first watched. */
  from: number;
  /** From 0 to 1. Undefined for a session that no tick has seen. */
  uptime?: number;
  incidents: Episode[];
}

/** Times are wall milliseconds. */
export interface History {
  from: number;
  to: number;
  /** Oldest first, the host's and those still open included. */
  incidents: Episode[];
  sessions: SessionHistory[];
}

export function summariseHistory(settings: Settings, only: string | undefined, periodMs: number): History {
  const { state, clock } = peekState(settings.state_dir);
  const to = clock.wall;
  const from = Math.max(0, to - periodMs);
  const open = Object.entries(state.subjects).flatMap(([subject, { incident }]) =>
    incident ? toEpisode(subject, incident, clock) : [],
  );
  const incidents = [...readHistory(settings.state_dir, from), ...open]
    .filter(({ subject }) => (only ?? subject) === subject)
    .sort((a, b) => a.from - b.from);
  const watched = watchedSessions(settings, state);
  // A session that is gone may still have a history.
  if (only !== undefined && incidents.length === 0) sessionNamed(only, watched);

  const bySubject = new Map<string, Episode[]>(watched.map(({ name }) => [name, []]));
  for (const incident of incidents) bySubject.get(incident.subject)?.push(incident);
  const sessions = [...bySubject]
    .filter(([name]) => (only ?? name) === name)
    .map(([name, own]): SessionHistory => {
      const start = Math.max(from, Math.min(state.subjects[name]?.watchedSinceWall ?? to, own[0]?.from ?? to));
      const down = own.reduce((sum, each) => sum + Math.max(0, (each.to ?? to) - Math.max(each.from, start)), 0);
      return {
        name,
        from: start,
        uptime: to > start ? Math.max(0, 1 - down / (to - start)) : undefined,
        incidents: own,
      };
    });
  return { from, to, incidents, sessions };
}
