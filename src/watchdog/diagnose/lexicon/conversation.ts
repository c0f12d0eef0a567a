import type { Session } from '../../../config/sessions.ts';
import { shellQuote } from '../../../system/quote.ts';
import { formatTime } from '../../../system/time.ts';
import type { Finding } from '../../model/verdict.ts';

export const LOGIN_EXPIRED: Finding = {
  detail: 'Claude Code is logged out, so no session of this account can answer.',
  advice: 'To fix: type /login in the session, then write again. A restart does not help.',
};

export const usageLimit = (resets: number | undefined, wall: number, zone?: string): Finding => ({
  detail: 'The account has hit a usage or rate limit, so none of its sessions can answer.',
  advice: resets
    ? `It resets at ${formatTime(resets, wall, zone)}; you will be told.`
    : 'Wait a while and write again. A restart does not help.',
});

export const CONTEXT_FULL: Finding = {
  detail: 'The conversation no longer fits in the model’s context.',
  advice: 'To fix: type /compact or /clear in the session.',
};

export const apiError = (text: string): Finding => ({
  detail: `Claude’s last turn ended in an API error: ${text}`,
  advice: 'Write again to retry. A restart does not help.',
});

export const startUpDialog = (dialog: string): Finding => ({
  detail: `Claude is held at a start-up dialog (${dialog}), so the plugin has not started.`,
  advice: 'To fix: answer it in the session’s terminal.',
});

export const waitingForInput = (waitingFor = 'a question'): Finding => ({
  detail: `Claude is waiting for you (${waitingFor}).`,
  advice: 'To fix: answer it in the session’s terminal.',
});

export const inputIgnored = (session: Session): Finding => ({
  detail: 'Claude is idle, yet input has been waiting in its queue.',
  advice: `Write again. If that is ignored too: mcp-watchdog restart ${shellQuote(session.name)}`,
});

export const NO_REPLY: Finding = {
  detail: 'Claude finished the turn for your message without replying in Telegram.',
  advice: 'Its answer may be in the terminal: ask it to send that here.',
};
