import type { Settings } from '../config/settings.ts';
import { DAY, HOUR } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { parsePress, sessionKey } from '../watchdog/act/notify/buttons.ts';
import { summariseHistory } from '../watchdog/control/history.ts';
import { incidentIsOver } from '../watchdog/control/lexicon.ts';
import { pause, resume } from '../watchdog/control/pause.ts';
import { restartByHand } from '../watchdog/control/restart.ts';
import { currentSessions, parseSessionAndDuration, sessionOrThrow } from '../watchdog/control/target.ts';
import { look } from '../watchdog/look.ts';
import { findIncident } from '../watchdog/model/state.ts';
import { peekState } from '../watchdog/store/store.ts';
import { historyReport, reply as say } from './lexicon.ts';

/** Answers with what to tell the owner, or throws a UserError that says why nothing was done. */
export type Control = (settings: Settings, input: string) => string | Promise<string>;

export const history: Control = (settings, input) =>
  historyReport(summariseHistory(settings, ...parseSessionAndDuration(settings, input, 7 * DAY)));

const restart: Control = (settings, input) => {
  const sessions = currentSessions(settings);
  if (!input) throw new UserError(say.whichSession(sessions.map(({ name }) => name)));
  // Phones turn two hyphens into a dash.
  const typed = input.replace(/\s+[-–—]*force$/i, '');
  return restartByHand(settings, sessionOrThrow(typed, sessions).name, { force: typed !== input });
};

/** The commands that change something, and so may have to wait for a tick. */
export const CHANGES: Map<string, Control> = new Map([
  ['restart', restart],
  ['pause', (settings, input) => pause(settings, ...parseSessionAndDuration(settings, input, HOUR))],
  [
    'resume',
    (settings, input) => resume(settings, input ? sessionOrThrow(input, currentSessions(settings)).name : undefined),
  ],
]);

export const pressButton: Control = async (settings, data) => {
  const press = parsePress(data);
  const name = currentSessions(settings).find((each) => sessionKey(each.name) === press?.sessionKey)?.name;
  if (!press || name === undefined) throw new UserError(say.staleButton);
  const { action, incident } = press;
  if (action === 'restart') return restartByHand(settings, name, { incident });

  // The session may have recovered since the last tick.
  const { state, clock } = peekState(settings.state_dir);
  const { cases } = await look(settings, state, clock, { only: name });
  const isOver =
    !findIncident(state, name, incident) ||
    cases.every(({ subject, verdict }) => subject !== name || verdict.state === 'HEALTHY');
  if (isOver) throw new UserError(incidentIsOver(name));
  return pause(settings, name, HOUR);
};
