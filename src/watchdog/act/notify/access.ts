import * as z from 'zod/mini';
import type { Session } from '../../../config/sessions.ts';
import type { Settings } from '../../../config/settings.ts';
import { listOf } from '../../../config/values.ts';

/** Groups and channels have negative ids. A person's id is also that of their private chat. */
export const USER_ID = /^[1-9]\d{0,14}$/;

const Owners = z.object({ owners: listOf(z.coerce.string()) });

/** The people whom the command bot obeys. */
export function botOwners({ chat_id = '', bot }: Settings): number[] {
  const ids = [chat_id, ...(Owners.safeParse(bot).data?.owners ?? [])].map((id) => id.trim());
  return [...new Set(ids.filter((id) => USER_ID.test(id)).map(Number))];
}

/** The bot gives nobody new powers: a session's terminal is only for an owner who may already write to that session. */
export function mayUseTerminal(settings: Settings, session: Session, chatId: string): boolean {
  return botOwners(settings).includes(Number(chatId)) && session.allowFrom.includes(chatId);
}
