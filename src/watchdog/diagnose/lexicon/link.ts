import type { Session } from '../../../config/sessions.ts';
import { formatDuration } from '../../../system/time.ts';
import { plural } from '../../../system/words.ts';
import type { Finding } from '../../model/verdict.ts';
import { pathToType, revivePoller } from './advice.ts';

export const RECONNECTING = 'The poller has reconnected; waiting for a poll to complete.';
export const SETTLING = 'Giving the poller time to come back after an outage, a suspend or a clock change.';
export const cannotSeeSockets = (reason = ''): string => `Cannot see whether the poller is polling: ${reason}.`;
export const noAnswerFromTelegram = (reason: string): string =>
  `Cannot judge it while Telegram does not answer (${reason}).`;
export const tokenRejected = (session: Session): Finding => ({
  detail: 'Telegram rejects this session’s bot token: it is wrong or was revoked.',
  advice: `To fix: put the token from @BotFather in ${pathToType(`${session.dir}/.env`, session)}, then restart the session.`,
});

export const WEBHOOK_SET: Finding = {
  detail: 'A webhook is set on this bot, so Telegram sends its messages there and not to the poller.',
  advice: 'To fix: stop whatever set it and call deleteWebhook. If that was not you, revoke the token at @BotFather.',
};

export const sharedToken = (rival: string): Finding => ({
  detail: `Session ${rival} polls with the same bot token, so each gets only some of the messages.`,
  advice: 'To fix: give each session a bot of its own.',
});

export const conflictLoop = (perMinute: number): Finding => ({
  detail: `The poller makes about ${Math.round(perMinute)} requests a minute and gets no messages: another program is polling with the same token (409 Conflict).`,
  advice: 'To fix: stop the other poller, which may be on another machine, or get a new token from @BotFather.',
});

export const inboxStuck = (pending: number, isStopped: boolean, session: Session): Finding => ({
  detail: `Telegram holds ${plural(pending, 'message')} that the poller ${isStopped ? 'cannot fetch, being stopped' : 'does not fetch'}.`,
  advice: revivePoller(session),
});

export const queueStuck = (files: number, age: number, session: Session): Finding => ({
  detail: `The queue folder holds ${plural(files, 'file')}, the oldest for ${formatDuration(age)}.`,
  advice: revivePoller(session),
});

export const pollerSilent = (silence: number, isStopped: boolean, session: Session): Finding => ({
  detail: `The poller is ${isStopped ? 'stopped and' : 'running but'} has not completed a poll for ${formatDuration(silence)}.`,
  advice: revivePoller(session),
});

export const pollsFailing = (length: number, session: Session): Finding => ({
  detail: `Every request of the poller has been turned away for ${formatDuration(length)}, though Telegram answers the watchdog.`,
  advice: revivePoller(session),
});

export const heartbeatOld = (age: number, session: Session): Finding => ({
  detail: `The poller is running, but its heartbeat (last_sid) is ${formatDuration(age)} old and it shows no sign of polling.`,
  advice: revivePoller(session),
});
