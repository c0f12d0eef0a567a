import { type Session, sessionNamed } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { DAY, HOUR, parseDuration } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { parsePress, sessionKey } from '../watchdog/act/notify/buttons.ts';
import { summariseHistory } from '../watchdog/control/history.ts';
import { incidentIsOver } from '../watchdog/control/lexicon.ts';
import { pause, resume } from '../watchdog/control/pause.ts';
import { restartByHand } from '../watchdog/control/restart.ts';
import { look, watchedSessions } from '../watchdog/look.ts';
import { peekState } from '../watchdog/store/ledger.ts';
import { historyReport, reply as say } from './lexicon.ts';

/** Answers with what to tell the owner, or throws a UserError that says why nothing was done. */
export type Control = (settings: Settings, input: string) => string | Promise<string>;

const sessionsOf = (settings: Settings): Session[] => watchedSessions(settings, peekState(settings.state_dir).state);

/** Phones capitalise words, and alerts show the name in brackets. */
function findName(typed: string, sessions: Session[]): string | undefined {
  const bare = typed.replace(/^[["'“‘](.+)[\]"'”’]$/, '$1');
  const names = sessions.map(({ name }) => name);
  const alike = names.filter((name) => name.toLowerCase() === bare.toLowerCase());
  return names.find((name) => name === bare) ?? (alike.length === 1 ? alike[0] : undefined);
}

const nameOrThrow = (typed: string, sessions: Session[]): string =>
  findName(typed, sessions) ?? sessionNamed(typed, sessions).name;

/** `[session] [duration]`. A word that could be either is the session. */
function sessionAndDuration(settings: Settings, input: string, usual: number): [string | undefined, number] {
  const [first = '', ...rest] = input.split(/\s+/);
  const name = findName(first, sessionsOf(settings)) ?? (/^(\d|$)/.test(first) ? undefined : first);
  const text = name === undefined ? input : rest.join(' ');
  const ms = text ? parseDuration(text) : usual;
  if (!ms || ms > 3650 * DAY) throw new UserError(say.badDuration(text));
  return [name, ms];
}

export const history: Control = (settings, input) =>
  historyReport(summariseHistory(settings, ...sessionAndDuration(settings, input, 7 * DAY)));

const restart: Control = (settings, input) => {
  const sessions = sessionsOf(settings);
  if (!input) throw new UserError(say.whichSession(sessions.map(({ name }) => name)));
  // Phones turn two hyphens into a dash.
  const typed = input.replace(/\s+[-–—]*force$/i, '');
  return restartByHand(settings, nameOrThrow(typed, sessions), { force: typed !== input });
};

/** The commands that change something, and so may have to wait for a tick. */
export const CHANGES: Map<string, Control> = new Map([
  ['restart', restart],
  ['pause', (settings, input) => pause(settings, ...sessionAndDuration(settings, input, HOUR))],
  ['resume', (settings, input) => resume(settings, input ? nameOrThrow(input, sessionsOf(settings)) : undefined)],
]);

export const pressButton: Control = async (settings, data) => {
  const press = parsePress(data);
  const name = sessionsOf(settings).find((each) => sessionKey(each.name) === press?.sessionKey)?.name;
  if (!press || name === undefined) throw new UserError(say.staleButton);
  const { action, incident } = press;
  if (action === 'restart') return restartByHand(settings, name, { incident });

  // The session may have recovered since the last tick.
  const { state, clock } = peekState(settings.state_dir);
  const [now] = (await look(settings, state, clock, { only: name })).cases;
  const isOver = state.subjects[name]?.incident?.id !== incident || now?.verdict.state === 'HEALTHY';
  if (isOver) throw new UserError(incidentIsOver(name));
  return pause(settings, name, HOUR);
};
