import { hostname } from 'node:os';
import { noSessionsFound, sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { describeError, UserError } from '../../system/errors.ts';
import { countdown } from '../../system/wait.ts';
import { NOBODY_TO_TELL } from '../act/notify/lexicon.ts';
import { describeRoute, type Route, routeFor } from '../act/notify/routes.ts';
import { secondRoutes } from '../act/notify/second-route.ts';
import { sendToTelegram } from '../act/notify/send.ts';
import { watchedSessions } from '../look.ts';
import { WATCHDOG } from '../model/state.ts';
import { peekState } from '../store/store.ts';
import { testAlert } from './lexicon.ts';

export interface TestResult {
  destination: string;
  problem?: string;
}

/** One message to each chat that gets alerts, and one by each second route. */
export function sendTestAlerts(settings: Settings, only?: string): Promise<TestResult[]> {
  const { state } = peekState(settings.state_dir);
  const sessions = watchedSessions(settings, state);
  if (sessions.length === 0 && !settings.chat_id) throw new UserError(noSessionsFound(settings));
  const names = only === undefined ? sessions.map(({ name }) => name) : [sessionNamed(only, sessions).name];
  const chats = new Map<string, { route?: Route; names: string[] }>();
  for (const name of names.length > 0 ? names : [WATCHDOG]) {
    const route = routeFor(name, settings, sessions, state);
    const destination = route ? describeRoute(route) : name;
    chats.set(destination, {
      route: chats.get(destination)?.route ?? route,
      names: [...(chats.get(destination)?.names ?? []), name],
    });
  }

  const sender = { api: settings, state, timeLeft: countdown(30_000) };
  const toResult = async (destination: string, sending: Promise<unknown>): Promise<TestResult> => ({
    destination,
    problem: await sending.then(() => undefined, describeError),
  });
  const text = testAlert(names, hostname());
  return Promise.all([
    ...[...chats].map(([destination, chat]) =>
      chat.route
        ? toResult(
            destination,
            sendToTelegram(sender, chat.route, () => ({ text: testAlert(chat.names, hostname()) })),
          )
        : { destination, problem: NOBODY_TO_TELL },
    ),
    ...secondRoutes(settings).map(([name, send]) =>
      toResult(name, send(text, [{ subject: WATCHDOG, kind: 'warning', text }], 10_000)),
    ),
  ]);
}
