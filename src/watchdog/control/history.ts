import { FAULTS } from '../../config/faults.ts';
import { sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { watchedSessions } from '../look.ts';
import { type Episode, toEpisode } from '../model/episode.ts';
import { openIncidents } from '../model/state.ts';
import { readHistory } from '../store/history.ts';
import { peekState } from '../store/store.ts';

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
  timezone?: string;
  /** Oldest first, the host's and those still open included. */
  incidents: Episode[];
  sessions: SessionHistory[];
}

/** Incidents of different topics overlap, and that time counts once. A fault that is only worth a notice is no downtime. */
function timeDown(oldestFirst: Episode[], start: number, end: number): number {
  let [down, countedTo] = [0, start];
  for (const { from, to = end } of oldestFirst.filter(({ faults }) => !faults.every((fault) => FAULTS[fault].silent))) {
    down += Math.max(0, to - Math.max(from, countedTo));
    countedTo = Math.max(countedTo, to);
  }
  return down;
}

export function summariseHistory(settings: Settings, only: string | undefined, periodMs: number): History {
  const { state, clock } = peekState(settings.state_dir);
  const to = clock.wall;
  const from = Math.max(0, to - periodMs);
  const open = Object.entries(state.subjects).flatMap(([subject, record]) =>
    openIncidents(record).map((incident) => toEpisode(subject, incident, clock)),
  );
  const { episodes, completeFrom } = readHistory(settings.state_dir, from);
  const unwritten = state.ended.filter((each) => (each.to ?? to) >= from);
  const incidents = [...episodes, ...unwritten, ...open]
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
      const start = Math.max(
        from,
        completeFrom,
        Math.min(state.subjects[name]?.watchedSinceWall ?? to, own[0]?.from ?? to),
      );
      const down = timeDown(own, start, to);
      return {
        name,
        from: start,
        uptime: to > start ? Math.max(0, 1 - down / (to - start)) : undefined,
        incidents: own,
      };
    });
  return { from, to, timezone: settings.timezone, incidents, sessions };
}
