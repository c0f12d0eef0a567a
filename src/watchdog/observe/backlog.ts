import { join } from 'node:path';
import type { Message } from '@grammyjs/types';
import * as z from 'zod/mini';
import type { Session } from '../../config/sessions.ts';
import { SECOND } from '../../system/duration.ts';
import { attemptJson } from '../../system/files.ts';
import { call } from '../../telegram/client.ts';
import type { MessageRef } from '../model/verdict.ts';

export interface Waiting {
  /** The private messages that the plugin would pass to Claude. */
  messages: MessageRef[];
  /** There are more that Claude might get: from a group, or beyond the hundred that Telegram returns. */
  isPartial: boolean;
}

const MOST_UPDATES = 100;
const DisabledAccess = z.object({ dmPolicy: z.literal('disabled') });
const PASSED_ON = ['text', 'photo', 'document', 'voice', 'audio', 'video', 'video_note', 'sticker'];
const PLUGIN_COMMAND = /^\/(start|help|status)\b/;
/** The plugin takes this for the answer to a permission request, whose id is five letters other than "l". */
const PERMISSION_ANSWER = /^\s*(yes|no|y|n)\s+[a-km-z]{5}\s*$/i;

function reachesClaude(message: Message): boolean {
  const { text = '', caption = text } = message;
  return PASSED_ON.some((field) => field in message) && !PLUGIN_COMMAND.test(text) && !PERMISSION_ANSWER.test(caption);
}

/**
 * Lists what Telegram holds for a session's bot, or nothing when it does not answer. With no offset this confirms no
 * update. It would end a poller's long poll if the queue were empty, so call it only when updates are known to wait.
 */
export async function readBacklog({ settings, dir, allowFrom }: Session, token: string): Promise<Waiting | undefined> {
  // A repair waits for this request, which reuses the connection that counted the updates.
  const timeoutMs = settings.action === 'notify' ? 5 * SECOND : SECOND;
  const updates = await call({ api: settings, token }, 'getUpdates', { timeout: 0 }, { timeoutMs }).catch(
    () => undefined,
  );
  if (!Array.isArray(updates)) return undefined;
  const allowed = attemptJson(join(dir, 'access.json'), DisabledAccess) ? [] : allowFrom;
  const inputs = updates.flatMap(({ message }) => (message && reachesClaude(message) ? message : []));
  return {
    messages: inputs
      .filter(({ chat, from }) => chat.type === 'private' && allowed.includes(String(from?.id)))
      .map(({ chat, message_id }) => ({ chatId: String(chat.id), id: message_id })),
    isPartial: updates.length >= MOST_UPDATES || inputs.some(({ chat }) => chat.type !== 'private'),
  };
}
