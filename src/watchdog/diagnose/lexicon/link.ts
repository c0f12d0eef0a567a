import { formatDuration } from '../../../system/time.ts';
import { plural } from '../../../system/words.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Finding, Inconclusive } from '../../model/verdict.ts';
import { pathToType, reviveIt } from './advice.ts';

const unknown = (detail: string, expected?: boolean): Inconclusive => ({ state: 'UNKNOWN', detail, expected });
const pollerFault = (seen: Snapshot, detail: string): Finding => ({ detail, ...reviveIt(seen), cures: ['restart'] });

export const NOT_SEEN_POLLING = 'The poller is running, but has not yet been seen polling again.';
export const SETTLING = unknown(
  'Giving the poller time to come back after an outage, a suspend or a clock change.',
  true,
);
export const POLL_OVERDUE = unknown('The answer to the poller’s last poll is late.', true);
export const MEASURING = unknown('The poller makes many requests; looking again to see why.', true);
export const cannotSeeSockets = (reason = ''): Inconclusive =>
  unknown(`Cannot see whether the poller is polling: ${reason}.`);
export const noAnswerFromTelegram = (reason: string, isTelegramDown?: boolean): Inconclusive =>
  unknown(`Cannot judge it while Telegram does not answer (${reason}).`, isTelegramDown);
export const noQuickAnswer = (reason = ''): Inconclusive =>
  unknown(`Not waiting for Telegram before a repair (${reason}).`, true);

export function tokenRejected({ session }: Snapshot): Finding {
  const file = pathToType(`${session.dir}/.env`, session);
  const replace = `To fix: put the token from @BotFather in ${file}, or wherever the session’s launcher sets it`;
  return {
    detail: 'Telegram rejects this session’s bot token: it is wrong or was revoked.',
    advice: `${replace}, then restart the session.`,
    botAdvice: `${replace}, then /restart ${session.name}`,
  };
}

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

export const inboxStuck = (seen: Snapshot, pending: number, isStopped: boolean): Finding =>
  pollerFault(
    seen,
    `Telegram holds ${plural(pending, 'message')} that the poller ${isStopped ? 'cannot fetch, being stopped' : 'does not fetch'}.`,
  );

export const queueStuck = (seen: Snapshot, files: number, age: number): Finding =>
  pollerFault(seen, `The queue folder holds ${plural(files, 'file')}, the oldest for ${formatDuration(age)}.`);

export const pollerStopped = (seen: Snapshot): Finding =>
  pollerFault(seen, 'The poller has been stopped by a signal, so it cannot fetch messages.');

export const pollerSilent = (seen: Snapshot, silence: number): Finding =>
  pollerFault(seen, `The poller is running but has not completed a poll for ${formatDuration(silence)}.`);

export const pollsFailing = (seen: Snapshot, length: number): Finding =>
  pollerFault(
    seen,
    `Every request of the poller has been turned away for ${formatDuration(length)}, though Telegram answers the watchdog.`,
  );

export const heartbeatOld = (seen: Snapshot, age: number): Finding =>
  pollerFault(
    seen,
    `The poller is running, but its heartbeat (last_sid) is ${formatDuration(age)} old and it shows no sign of polling.`,
  );
