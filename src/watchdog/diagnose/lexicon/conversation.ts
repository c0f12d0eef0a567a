import type { Session } from '../../../config/sessions.ts';
import { commandLine } from '../../../system/command-line.ts';
import { formatDuration, formatTime } from '../../../system/time.ts';
import type { OpenDialog } from '../../model/conversation.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Finding } from '../../model/verdict.ts';

const DIALOGS: Record<OpenDialog['kind'], string> = {
  'start-up': 'Claude Code is held at a start-up dialog.',
  question: 'Claude has asked you a question.',
  plan: 'Claude is waiting for you to approve a plan.',
  permission: 'Claude is waiting at a permission prompt.',
  other: 'Claude Code is waiting at a dialog.',
};

export const needsInput = (kind: OpenDialog['kind'], { name }: Session): Finding => ({
  detail: DIALOGS[kind],
  advice: 'To fix: answer it in the session’s terminal.',
  botAdvice: `To see it and answer it: /screen ${name}`,
  cures: ['dialog', 'escape'],
});

export const inputIgnored = ({ name }: Session): Finding => ({
  detail: 'Claude is idle, yet input has been waiting in its queue.',
  advice: `Write again. If that is ignored too: ${commandLine('restart', name)}`,
  botAdvice: `Write again. If that is ignored too: /restart ${name}`,
  cures: ['screen', 'restart'],
});

export const messageSkipped = (arrivedWall: number, { clock, session }: Snapshot): Finding => ({
  detail: `Claude Code left the message of ${formatTime(arrivedWall, clock.wall, session.settings.timezone)} in its queue, and ran later ones.`,
  advice: 'Claude has not seen it. Send it again if you still want it done.',
  cures: ['screen'],
});

export const turnStalled = (length: number, { name }: Session): Finding => ({
  detail: `A message is waiting, and Claude is busy but has shown no progress for ${formatDuration(length)}.`,
  advice:
    'It may be in a long command or waiting out a limit. Look at the session’s terminal; Esc there stops the turn.',
  botAdvice: `It may be in a long command or waiting out a limit. Look with /screen ${name}; Esc stops the turn.`,
  cures: ['screen', 'escape'],
});

export const noReply = ({ name }: Session): Finding => ({
  detail: 'Claude finished the turn for your message without replying in Telegram.',
  advice: 'Its answer may be in the terminal: ask it to send that here.',
  botAdvice: `Its answer may be in the terminal: ask it to send that, or read it with /screen ${name}`,
  cures: ['screen'],
});

export function serverLost({ name }: Session, server: string): Finding {
  const reconnect = `/mcp reconnect ${server}`;
  return {
    detail: 'Claude has lost the Telegram plugin’s tools, so it cannot reply. The poller still takes messages.',
    advice: `To fix: type ${reconnect} in the session.`,
    botAdvice: `To fix: /type ${name} ${reconnect}`,
  };
}

export const CANNOT_SEE_CLAUDE = 'Claude is not running, or does not say what it is doing.';
export const DIALOG_IS_NEW = 'A dialog has just opened.';
export const REPLY_MAY_COME = 'A message has had no reply yet.';
export const AWAITING_DELIVERY = 'Polling again; waiting for Claude to get the messages that Telegram held.';

export const DIALOG_IS_GONE = 'The dialog is no longer open.';
export const IS_AT_WORK = 'Claude is at work again.';
export const IS_READY = 'Claude is ready for your next message.';
export const WAS_CUT_OFF = 'Claude had your last message but was cut off before it replied: tell it to carry on.';
