import type { Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { clip } from '../telegram/text.ts';
import { mayUseTerminal } from '../watchdog/act/notify/access.ts';
import { ANY_TIME, type ButtonAction, button } from '../watchdog/act/notify/press.ts';
import { MOST_ROWS } from '../watchdog/act/notify/view.ts';
import { currentSessions, sessionOrThrow } from '../watchdog/control/target.ts';
import { watchedSessions } from '../watchdog/look.ts';
import type { Claude } from '../watchdog/model/processes.ts';
import { observe } from '../watchdog/observe/observe.ts';
import { peekState } from '../watchdog/store/store.ts';
import { refusal, reply } from './lexicon.ts';
import type { Answer, Request } from './request.ts';

export type SessionJob = (request: Request, session: Session) => Promise<Answer>;

function requirePrivateChat({ chatId, senderId }: Request): void {
  if (chatId !== senderId) throw new UserError(refusal.notPrivate);
}

/** Throws unless this sender, in this chat, may see the session's screen, type there and log it in. */
export function requireTerminalAccess(request: Request, session: Session): void {
  requirePrivateChat(request);
  if (!session.hasClaude) throw new UserError(refusal.noClaudeSession(session.name));
  if (!mayUseTerminal(request.settings, session, String(request.chatId)))
    throw new UserError(refusal.notAllowed(session.name));
}

/** Runs `job` for the session that was named, or for the only one that the sender may use. With several, asks which. */
export function forChosenSession(action: ButtonAction, job: SessionJob): (request: Request) => Promise<Answer> {
  return async (request) => {
    const { settings, input, chatId } = request;
    requirePrivateChat(request);
    const sessions = currentSessions(settings);
    const choices = input
      ? [sessionOrThrow(input, sessions)]
      : sessions.filter((each) => each.hasClaude && mayUseTerminal(settings, each, String(chatId)));
    const [session] = choices;
    if (!session) throw new UserError(refusal.noSessionAllowed);
    requireTerminalAccess(request, session);
    if (choices.length === 1) return job(request, session);
    const rows = choices.slice(0, MOST_ROWS).map(({ name }) => [button(clip(name, 60), name, action, ANY_TIME)]);
    return { text: reply.whichSession, reply_markup: { inline_keyboard: rows } };
  };
}

/** The session's claude as it is now. Throws when it has none. */
export async function findClaude(settings: Settings, { name }: Session): Promise<Claude> {
  const { state, clock } = peekState(settings.state_dir);
  const [seen] = (await observe(settings, watchedSessions(settings, state), state, clock, { only: name })).snapshots;
  if (seen?.failure) throw new UserError(refusal.cannotLook(name, seen.failure));
  if (!seen?.claude) throw new UserError(refusal.notRunning(name));
  return seen.claude;
}
