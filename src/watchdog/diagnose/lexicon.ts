import type { Session } from '../../config/sessions.ts';
import { shellQuote } from '../../system/quote.ts';
import { formatDuration, formatTime } from '../../system/time.ts';
import { plural } from '../../system/words.ts';
import type { PollerAbsence, Snapshot, StartReason } from '../model/snapshot.ts';
import type { Finding } from '../model/verdict.ts';

function pathToType(path: string, { settings }: Session): string {
  return path.startsWith(`${settings.home}/`)
    ? `~/${shellQuote(path.slice(settings.home.length + 1))}`
    : shellQuote(path);
}

function restartCommand(session: Session): string {
  const name = shellQuote(session.name);
  return `bash ${pathToType(session.settings.start_script, session)} ${name}`;
}

const restartIt = (session: Session): string => `To fix: ${restartCommand(session)}`;
const reconnectCommand = ({ settings }: Session): string =>
  `/mcp reconnect ${settings.server ?? 'plugin:telegram:telegram'}`;
const reconnectIt = (session: Session): string => `To fix: type ${reconnectCommand(session)} in the session.`;

function revivePoller(session: Session): string {
  if (!session.hasClaude && session.name === 'bot')
    return 'systemd restarts it. If it stays down: journalctl -t mcp-watchdog-bot';
  if (!session.hasClaude) return 'To fix: start the program that polls for it again.';
  return `To fix: type ${reconnectCommand(session)} in the session, or restart it: ${restartCommand(session)}`;
}

export const STARTING: Record<StartReason, string> = {
  boot: 'The host has just booted.',
  restart: 'It has just been restarted; waiting for its poller.',
  script: 'Its start script is running.',
  claude: 'Claude has just started; waiting for its poller.',
  plugin: 'Claude is starting the plugin.',
};
export const RECONNECTING = 'The poller has reconnected; waiting for a poll to complete.';
export const SETTLING = 'Giving the poller time to come back after an outage, a suspend or a clock change.';
export const lookFailed = (reason: string): string => `Cannot examine it: ${reason}.`;
export const cannotSeeSockets = (reason = ''): string => `Cannot see whether the poller is polling: ${reason}.`;
export const noAnswerFromTelegram = (reason: string): string =>
  `Cannot judge it while Telegram does not answer (${reason}).`;
export const strayName = (pid: number): string => `stray poller ${pid}`;

export function healthy({ claude, poller, clock }: Snapshot): string {
  const link = poller?.link;
  const heard = link?.hasSockets ? `, heard from Telegram ${formatDuration(clock.now - link.heardAt)} ago` : '';
  const parts = [
    claude && `claude ${claude.pid}${claude.status ? ` ${claude.status}` : ''}`,
    poller && `poller ${poller.pid}${heard}`,
  ];
  return parts.filter(Boolean).join(', ');
}

export const claudeDead = (session: Session): Finding => ({
  detail: 'Claude is not running for this session.',
  advice: restartIt(session),
});

export const claudeStopped = (pid: number): Finding => ({
  detail: `Claude (pid ${pid}) is stopped, as by Ctrl-Z. Messages wait for it, and a restart would lose them.`,
  advice: 'To fix: type fg in its terminal.',
});

export const claudeFrozen = (pid: number, session: Session): Finding => ({
  detail: `Claude (pid ${pid}) is running but does not read the messages that the poller hands it.`,
  advice: restartIt(session),
});

export const pollerStolen = (thief: number, session: Session): Finding => ({
  detail: `Another claude (pid ${thief}) has taken over the Telegram poller, so messages no longer reach this session.`,
  advice: `${reconnectIt(session)} mcp-watchdog doctor says how to prevent it.`,
});

export function pluginDead(absence: PollerAbsence, hasClaude: boolean, session: Session): Finding {
  const pid = 'pid' in absence ? absence.pid : '';
  const what = {
    'no-file': 'The Telegram poller is not running (there is no bot.pid).',
    'not-a-pid': 'The Telegram poller cannot be found (bot.pid does not hold a pid).',
    gone: `The Telegram poller (pid ${pid}) is gone.`,
    recycled: `The Telegram poller is gone, and its pid ${pid} now belongs to another program.`,
  }[absence.why];
  return { detail: hasClaude ? `${what} Claude is still running.` : what, advice: revivePoller(session) };
}

export const pluginSkipped = (until: number, wall: number, session: Session): Finding => ({
  detail: `The Telegram poller is not running. Claude Code has cached a failed start of the plugin, and skips it until ${formatTime(until, wall)}, so a restart would not help.`,
  advice: reconnectIt(session),
});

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

export const LOGIN_EXPIRED: Finding = {
  detail: 'Claude Code is logged out, so no session of this account can answer.',
  advice: 'To fix: type /login in the session, then write again. A restart does not help.',
};

export const usageLimit = (resets: number | undefined, wall: number): Finding => ({
  detail: 'The account has hit a usage or rate limit, so none of its sessions can answer.',
  advice: resets
    ? `It resets at ${formatTime(resets, wall)}; you will be told.`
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

export const channelOff = (reason: string): Finding => ({
  detail: `Claude Code drops this session’s Telegram messages${reason ? `: ${reason}` : ''}.`,
  advice: 'To fix: start claude with --channels, logged in to an account that has channels enabled.',
});

export const accessLost = (session: Session): Finding => ({
  detail: 'The plugin found access.json corrupt and moved it aside, so your messages are no longer let in.',
  advice: `To fix: mend access.json.corrupt-* in ${pathToType(session.dir, session)} and move it back, or pair again.`,
});

export const inputIgnored = (session: Session): Finding => ({
  detail: 'Claude is idle, yet input has been waiting in its queue.',
  advice: `Write again. If that is ignored too: mcp-watchdog restart ${shellQuote(session.name)}`,
});

export const NO_REPLY: Finding = {
  detail: 'Claude finished the turn for your message without replying in Telegram.',
  advice: 'Its answer may be in the terminal: ask it to send that here.',
};

export const telegramDown = (reason = ''): Finding => ({
  detail: `The Bot API cannot be reached from this host (${reason}).`,
  advice: 'Check the host’s network. Telegram keeps messages for 24 hours.',
});

export const strayPollers = (pids: number[]): Finding => ({
  detail: `${plural(pids.length, 'Telegram poller')} outlived claude, and can take messages and burn CPU.`,
  advice: `To fix: kill -9 ${pids.join(' ')}`,
});

export function lowMemory(percent: number, largest: { name: string; bytes: number }[]): Finding {
  const sizes = largest.map(({ name, bytes }) => `${name} ${Math.round(bytes / 2 ** 20)} MiB`).join(', ');
  return {
    detail: `Only ${Math.floor(percent)}% of memory is available.${sizes && ` Largest: ${sizes}.`}`,
    advice: 'Free some before the kernel kills a session.',
  };
}
