import type { Session } from '../../../config/sessions.ts';
import type { Settings } from '../../../config/settings.ts';
import { isSession, type State } from '../../model/state.ts';

export interface Route {
  chatId: string;
  topicId?: number;
  /** Bots to try, in order. */
  tokens: string[];
}

export const describeRoute = ({ chatId, topicId }: Route): string =>
  `chat ${chatId}${topicId ? `, topic ${topicId}` : ''}`;

/** Where a subject's notices go. The host's go where the general settings, or else the first session's, say. */
export function routeFor(subject: string, settings: Settings, sessions: Session[], state: State): Route | undefined {
  // An owner who was remembered can still be told that access.json is lost.
  const ownerOf = (session: Session): string | undefined =>
    state.memory.sessions[session.name]?.owner?.id ?? session.owner;
  const chatOf = (session: Session): string | undefined => session.settings.chat_id ?? ownerOf(session);
  const own = isSession(subject) ? sessions.find(({ name }) => name === subject) : undefined;
  const source =
    own ??
    (settings.chat_id
      ? undefined
      : (sessions.find((each) => !each.settings.chat_id && chatOf(each)) ?? sessions.find(chatOf)));
  const chatId = source ? chatOf(source) : settings.chat_id;
  if (!chatId) return undefined;

  const { bot_token, topic_id } = source?.settings ?? settings;
  const others = sessions.filter((session) => chatOf(session) === chatId || session.allowFrom.includes(chatId));
  const tokens = [bot_token, own?.token, ...others.map(({ token }) => token)].flatMap((token) => token ?? []);
  return { chatId: state.migratedChats[chatId] ?? chatId, topicId: topic_id, tokens: [...new Set(tokens)] };
}
