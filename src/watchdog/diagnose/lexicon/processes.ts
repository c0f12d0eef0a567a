import type { Session } from '../../../config/sessions.ts';
import { formatTime } from '../../../system/time.ts';
import type { PollerAbsence, StartReason } from '../../model/processes.ts';
import type { Finding } from '../../model/verdict.ts';
import { reconnectIt, restartIt, revivePoller } from './advice.ts';

export const STARTING: Record<StartReason, string> = {
  boot: 'The host has just booted.',
  restart: 'It has just been restarted; waiting for its poller.',
  script: 'Its start script is running.',
  claude: 'Claude has just started; waiting for its poller.',
  plugin: 'Claude is starting the plugin.',
};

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
  detail: `The Telegram poller is not running. Claude Code has cached a failed start of the plugin, and skips it until ${formatTime(until, wall, session.settings.timezone)}, so a restart would not help.`,
  advice: reconnectIt(session),
});

export const channelOff = (reason: string): Finding => ({
  detail: `Claude Code drops this session’s Telegram messages${reason ? `: ${reason}` : ''}.`,
  advice: 'To fix: start claude with --channels, logged in to an account that has channels enabled.',
});
