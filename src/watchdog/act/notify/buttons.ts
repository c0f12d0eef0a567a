import { botFolder } from '../../../config/bot-session.ts';
import { redact } from '../../../system/errors.ts';
import { attempt } from '../../../system/files.ts';
import { isStopped } from '../../../system/process.ts';
import { splitText } from '../../../telegram/text.ts';
import type { Notice } from '../../model/notice.ts';
import { findPoller } from '../../observe/poller.ts';
import type { Context } from '../context.ts';
import type { View } from './view.ts';

function isBotRunning({ settings, sessions, store }: Context): boolean {
  const folder = botFolder(settings);
  const known = store.state.memory.sessions[sessions.find(({ dir }) => dir === folder)?.name ?? '']?.poller;
  const poller = attempt(() => findPoller(folder, known, store.clock).poller);
  return poller !== undefined && !isStopped(poller);
}

/** The text and buttons of one message, as the bot with this token sends it to this chat. */
export async function composeMessage(
  context: Context,
  notices: Notice[],
  chatId: string,
  token: string,
): Promise<View> {
  // A press or a command goes to the bot that sent the message, so only the running command bot offers either.
  const isCommandBot = token === context.settings.bot_token && isBotRunning(context);
  const texts = notices.map(({ text, botText }) => (isCommandBot && botText) || text);
  const [text = ''] = splitText(redact(texts.join('\n\n')));
  if (!isCommandBot) return { text };
  const { withCures } = await import('./cures.ts');
  return withCures(context, notices, chatId, text);
}
