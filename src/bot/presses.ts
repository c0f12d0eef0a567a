import type { Session } from '../config/sessions.ts';
import { HOUR } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import {
  ANY_TIME,
  type ButtonAction,
  button,
  digest,
  lastRunOf,
  type Press,
  parsePress,
} from '../watchdog/act/notify/press.ts';
import { requireOpenIncident } from '../watchdog/control/open-incident.ts';
import { currentSessions } from '../watchdog/control/target.ts';
import { look } from '../watchdog/look.ts';
import { peekState } from '../watchdog/store/store.ts';
import { reply, terminal as say } from './lexicon.ts';
import type { Answer, Job, Queue, Request } from './request.ts';
import { pauseSession, restartSession } from './session-commands.ts';
import {
  carryOn,
  choose,
  closeMessage,
  escapeOnce,
  logIn,
  refreshScreen,
  runInSession,
  showScreen,
} from './terminal-commands.ts';
import { requireTerminalAccess } from './terminal-target.ts';

type PressHandler = (request: Request, session: Session, press: Press) => Promise<Answer>;

function duringIncident(handler: PressHandler): PressHandler {
  return async (request, session, press) => {
    await requireOpenIncident(request.settings, session.name, press.occasion);
    return handler(request, session, press);
  };
}

const startStopped: PressHandler = async (request, { name }, { occasion }) => {
  const { state, clock } = peekState(request.settings.state_dir);
  const { cases } = await look(request.settings, state, clock, { only: name });
  const isStillStopped = cases.some(({ subject, verdict }) => subject === name && verdict.state === 'STOPPED');
  if (!isStillStopped || lastRunOf(state.memory.sessions[name]) !== occasion) throw new UserError(reply.staleButton);
  return restartSession(request, name, {});
};

const askBeforeClear: PressHandler = async (_request, { name }, { occasion }) => ({
  text: say.confirmClear(name),
  reply_markup: {
    inline_keyboard: [
      [button(say.yesClear, name, 'clear-confirmed', occasion), button(say.noKeep, name, 'keep', ANY_TIME)],
    ],
  },
});

const clear: PressHandler = async (request, session) => {
  await closeMessage(request, say.chose(say.yesClear));
  return runInSession(request, session, '/clear', say.cleared);
};

const keep: PressHandler = async (request) => {
  await closeMessage(request, say.chose(say.noKeep));
  return '';
};

/** `forAnyOwner` marks the buttons that neither show nor touch a session's terminal or login. */
const HANDLERS: Record<ButtonAction, { run: PressHandler; queue?: Queue; forAnyOwner?: boolean }> = {
  restart: {
    run: (request, { name }, { occasion }) => restartSession(request, name, { incident: occasion }),
    queue: 'state',
    forAnyOwner: true,
  },
  start: { run: startStopped, queue: 'state', forAnyOwner: true },
  pause: {
    run: duringIncident((request, { name }) => pauseSession(request, name, HOUR)),
    queue: 'state',
    forAnyOwner: true,
  },
  // The buttons under "Which session?" belong to no incident.
  login: {
    run: (request, session, press) =>
      (press.occasion === ANY_TIME ? logIn : duringIncident(logIn))(request, session, press),
  },
  compact: {
    run: duringIncident((request, session) => runInSession(request, session, '/compact', say.compacting)),
    queue: 'terminal',
  },
  clear: { run: duringIncident(askBeforeClear) },
  'clear-confirmed': { run: duringIncident(clear), queue: 'terminal' },
  keep: { run: keep },
  continue: { run: carryOn, queue: 'terminal' },
  screen: { run: (request, session) => showScreen(request, session) },
  refresh: { run: refreshScreen },
  escape: { run: escapeOnce, queue: 'terminal' },
  choose: { run: choose, queue: 'terminal' },
};

export function planPress(data: string): Job {
  const press = parsePress(data);
  if (!press) return { run: () => reply.staleButton };
  const { run, queue, forAnyOwner } = HANDLERS[press.action];
  return {
    queue,
    run(request) {
      const session = currentSessions(request.settings).find(({ name }) => digest(name) === press.sessionKey);
      if (!session) return reply.staleButton;
      if (!forAnyOwner) requireTerminalAccess(request, session);
      return run(request, session, press);
    },
  };
}
