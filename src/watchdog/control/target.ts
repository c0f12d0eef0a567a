import { type Session, sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { DAY, parseDuration } from '../../system/duration.ts';
import { UserError } from '../../system/errors.ts';
import { watchedSessions } from '../look.ts';
import { peekState } from '../store/store.ts';
import * as say from './lexicon.ts';

const LONGEST_DURATION = 100 * 365 * DAY;

export const currentSessions = (settings: Settings): Session[] =>
  watchedSessions(settings, peekState(settings.state_dir).state);

/** Phones capitalise words, and alerts show the name in brackets. */
export function findSession(typed: string, sessions: Session[]): Session | undefined {
  const bare = typed.replace(/^[["'“‘](.+)[\]"'”’]$/, '$1');
  const alike = sessions.filter(({ name }) => name.toLowerCase() === bare.toLowerCase());
  return alike.find(({ name }) => name === bare) ?? (alike.length === 1 ? alike[0] : undefined);
}

export const sessionOrThrow = (typed: string, sessions: Session[]): Session =>
  findSession(typed, sessions) ?? sessionNamed(typed, sessions);

/** Reads `[session] [duration]`, for the shell and the bot. A word that could be either is the session. */
export function parseSessionAndDuration(
  settings: Settings,
  input: string,
  usual: number,
): [string | undefined, number] {
  const sessions = currentSessions(settings);
  const whole = findSession(input.trim(), sessions);
  if (whole) return [whole.name, usual];
  const [first = '', ...rest] = input.trim().split(/\s+/);
  const name = findSession(first, sessions)?.name ?? (/^(\d|$)/.test(first) ? undefined : first);
  const text = name === undefined ? input.trim() : rest.join(' ');
  const ms = text ? parseDuration(text) : usual;
  if (!ms || ms > LONGEST_DURATION) throw new UserError(say.badDuration(text));
  return [name, ms];
}
