import { isBotSession } from '../config/bot-session.ts';
import { realPath } from '../config/channel.ts';
import { findAllSessions, type Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { botId } from '../telegram/client.ts';
import { listener as say } from './lexicon.ts';

/**
 * Throws when a session polls the bot of `token`, even a session that the watchdog ignores. `settingName` says where the
 * token came from. The caller may itself be watched as a session, whose folder is then `ownFolder`.
 */
export function refuseSessionToken(settings: Settings, token: string, settingName: string, ownFolder: string): void {
  const tokenOf = (session: Session): string | undefined =>
    isBotSession(session) ? settings.bot_token : session.token;
  const rival = findAllSessions(settings).find((session) => {
    const theirs = tokenOf(session);
    return theirs && botId(theirs) === botId(token) && realPath(session.dir) !== realPath(ownFolder);
  });
  if (rival) throw new UserError(say.sessionToken(settingName, rival.name, rival.dir));
}
