import type { InlineKeyboardButton, InlineKeyboardMarkup } from '@grammyjs/types';
import { BOT_SESSION, botFolder } from '../../../config/bot-session.ts';
import { FAULTS } from '../../../config/faults.ts';
import { hasStartScript } from '../../../config/sessions.ts';
import { attempt } from '../../../system/files.ts';
import { findAlive, isStopped } from '../../../system/process.ts';
import type { Params } from '../../../telegram/client.ts';
import type { Notice } from '../../model/notice.ts';
import { isSession } from '../../model/state.ts';
import { findPoller } from '../../observe/poller.ts';
import type { Context } from '../context.ts';
import { buttonLabel } from './lexicon.ts';

export interface Press {
  action: 'restart' | 'pause';
  incident: string;
  sessionKey: string;
}

/** Telegram would refuse the whole alert over a keyboard that is too large. */
const MOST_ROWS = 20;

/** A button holds 64 bytes, and a name may be longer. */
export function sessionKey(name: string): string {
  // Loaded here, because a healthy tick has no use for it.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(name).digest('hex').slice(0, 16);
}

export function parsePress(data: string): Press | undefined {
  const [version, action, incident, key] = data.split(':');
  const isKnown = version === '1' && (action === 'restart' || action === 'pause');
  return isKnown && incident && key ? { action, incident, sessionKey: key } : undefined;
}

function isBotRunning({ settings, store }: Context): boolean {
  const known = store.state.memory.sessions[BOT_SESSION]?.poller;
  const poller = attempt(() => findPoller(botFolder(settings), known, store.clock).poller);
  return poller !== undefined && !isStopped(poller);
}

function canRestartHelp({ settings, sessions, store }: Context, { subject, fault }: Notice): boolean {
  const session = sessions.find(({ name }) => name === subject);
  if (!session || !fault || FAULTS[fault].restartAfter === undefined) return false;
  if (!session.hasClaude) return hasStartScript(session, settings);
  // After Ctrl-Z it only needs resuming.
  const claude = attempt(() => findAlive(store.state.memory.sessions[subject]?.claude));
  return !claude || !isStopped(claude);
}

/** A row for each session that the message alerts about. A press goes to the bot that sent it, so it must be ours. */
function buttonsFor(context: Context, notices: Notice[], token: string): InlineKeyboardMarkup | undefined {
  const alerts = notices.filter(({ subject, fault, incident }) => isSession(subject) && fault && incident);
  if (alerts.length === 0 || token !== context.settings.bot_token || !isBotRunning(context)) return undefined;
  const isShared = new Set(notices.map(({ subject }) => subject)).size > 1;
  const toRow = (alert: Notice): InlineKeyboardButton[] =>
    (canRestartHelp(context, alert) ? (['restart', 'pause'] as const) : (['pause'] as const)).map((action) => ({
      text: buttonLabel(action, isShared ? alert.subject : undefined),
      callback_data: ['1', action, alert.incident, sessionKey(alert.subject)].join(':'),
    }));
  const newest = new Map(alerts.map((alert) => [alert.subject, alert]));
  return { inline_keyboard: [...newest.values()].slice(0, MOST_ROWS).map(toRow) };
}

/** The text and buttons of one message, as the bot with this token sends it to this chat. */
export async function composeMessage(
  context: Context,
  notices: Notice[],
  _chatId: string,
  token: string,
): Promise<Pick<Params<'sendMessage'>, 'text' | 'reply_markup'>> {
  return { text: notices.map(({ text }) => text).join('\n\n'), reply_markup: buttonsFor(context, notices, token) };
}
