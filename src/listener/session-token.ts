import { findSessions } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { botId } from '../telegram/client.ts';
import { listener as say } from './lexicon.ts';

/** Throws when a watched plugin session has this bot. `setting` names where the token came from. */
export function refusePluginToken(settings: Settings, token: string, setting: string): void {
  const session = findSessions(settings).find(
    (each) => each.hasClaude && each.token !== undefined && botId(each.token) === botId(token),
  );
  if (session) throw new UserError(say.pluginToken(setting, session.name, session.dir));
}
