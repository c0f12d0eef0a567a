import type { Clock } from '../../system/clock.ts';
import { pausedUntil, type State } from '../model/state.ts';

/** The session under which an account's incident is kept. A paused one is passed over, so that the others are told. */
export function incidentHolder(sessions: string[], affected: string[], state: State, clock: Clock): string | undefined {
  const isActive = (name: string): boolean => !pausedUntil(state, name, clock.now);
  const tracked = sessions.filter((name) => state.subjects[name]?.tracks.account);
  const open = tracked.filter((name) => state.subjects[name]?.tracks.account?.incident);
  const told = open.filter((name) => state.subjects[name]?.tracks.account?.incident?.alerts.length);
  return told[0] ?? [...open, ...affected].find(isActive) ?? open[0] ?? affected[0] ?? tracked[0];
}
