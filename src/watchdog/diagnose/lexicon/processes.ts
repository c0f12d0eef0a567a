import type { Session } from '../../../config/sessions.ts';
import { commandLine } from '../../../system/command-line.ts';
import { shellQuote } from '../../../system/quote.ts';
import { formatTime } from '../../../system/time.ts';
import type { Launch } from '../../model/launch.ts';
import type { Double, PollerAbsence, StartReason, Supervisor } from '../../model/processes.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Finding, Stopped } from '../../model/verdict.ts';
import { pathToType, reconnectIt, restartIt, reviveIt } from './advice.ts';

export const STARTING: Record<StartReason, string> = {
  boot: 'The host has just booted.',
  restart: 'It has just been restarted; waiting for its poller.',
  script: 'Its start script is running.',
  claude: 'Claude has just started; waiting for its poller.',
  plugin: 'Claude is starting the plugin.',
};

export const AT_DIALOG = 'Claude waits at a start-up dialog, and starts its poller after that.';
export const REGISTERING = 'The plugin has reconnected, and Claude Code has yet to register its channel.';
export const EXITING = 'Claude is exiting.';
export const IN_CONTAINER =
  'Its claude runs in a container, which cannot be watched from outside. Run mcp-watchdog in the container, and set ignore = true for the session here.';
export const POLLER_UNIDENTIFIED =
  'Claude is running, but its channel has no bot.pid, and no poller can be recognised among its children.';
export const LACKS_CHANNEL_FLAG = 'Its conversation is open in a claude that was started without --channels.';

export const quitUnder = ({ name }: Supervisor): string => `Claude was quit, and ${name} may start it again.`;

export const quit = (session: Session): Stopped => ({
  state: 'STOPPED',
  detail: 'Claude was quit at its terminal, so it is not restarted.',
  ...restartIt(session, 'To start it again:'),
  cures: ['restart'],
});

export function unitStopped({ name, isUser }: NonNullable<Launch['unit']>, session: Session): Stopped {
  const advice = `To start it again: ${isUser ? 'systemctl --user' : 'sudo systemctl'} start ${shellQuote(name)}`;
  const byWatchdog = isUser && { ...restartIt(session, 'To start it again:'), cures: ['restart' as const] };
  return { state: 'STOPPED', detail: `${name} was stopped, so it is not restarted.`, ...byWatchdog, advice };
}

export const copiedFolder = (original: string, session: Session): Stopped => ({
  state: 'STOPPED',
  detail: `Its folder has the same bot as ${pathToType(original, session)}, and a bot can serve only one session. It is taken for a copy, and never started.`,
  advice: 'To use it, give it a token of its own. Otherwise nothing needs doing.',
});

export const claudeDead = (session: Session, supervisor?: Supervisor): Finding => ({
  detail: `Claude is not running for this session.${supervisor ? ` It was started by ${supervisor.name}, which may start it again.` : ''}`,
  ...restartIt(session, supervisor && 'If it does not:'),
});

export const claudeSuspended = (pid: number, { name }: Session): Finding => ({
  detail: `Claude (pid ${pid}) is suspended, as by Ctrl-Z. Messages wait for it, and a restart would lose them.`,
  advice: 'To fix: type fg in its terminal.',
  botAdvice: `To fix: type fg in its terminal. To restart it anyway: /restart ${name} force`,
});

export const claudeFrozen = (pid: number, session: Session): Finding => ({
  detail: `Claude (pid ${pid}) is running but does not read the messages that the poller hands it.`,
  ...restartIt(session),
});

export const claudeDoubled = (pid: number, double: Double): Finding => ({
  detail: `Two claudes (pids ${pid} and ${double.pid}) run for this session, and only one can get its messages.${double.isStartedByWatchdog ? ` The watchdog started ${double.pid}.` : ''}`,
  advice: `To fix: quit one of them with /exit, or: kill ${double.pid}`,
});

export function pollerStolen(thief: number, seen: Snapshot): Finding {
  const { advice, botAdvice } = reconnectIt(seen);
  return {
    detail: `Another claude (pid ${thief}) has taken over the Telegram poller, so messages no longer reach this session.`,
    advice: `${advice} To prevent it: ${commandLine('doctor')}`,
    botAdvice: `${botAdvice}\nTo prevent it: /doctor`,
  };
}

function describeAbsence(absence: PollerAbsence): string {
  switch (absence.why) {
    case 'gone':
      return `The Telegram poller (pid ${absence.pid}) is gone.`;
    case 'recycled':
      return `The Telegram poller is gone, and its pid ${absence.pid} now belongs to another program.`;
    case 'not-a-pid':
      return 'The Telegram poller cannot be found (bot.pid does not hold a pid).';
    case 'copied':
      return `The Telegram poller is not running (bot.pid names the poller of ${absence.from}).`;
    default:
      return 'The Telegram poller is not running (there is no bot.pid).';
  }
}

export const pluginDead = (absence: PollerAbsence, seen: Snapshot): Finding => ({
  detail: `${describeAbsence(absence)}${seen.claude ? ' Claude is still running.' : ''}`,
  ...reviveIt(seen),
});

export const pluginSkipped = (until: number, seen: Snapshot): Finding => ({
  detail: `The Telegram poller is not running. Claude Code has cached a failed start of the plugin, and skips it until ${formatTime(until, seen.clock.wall, seen.session.settings.timezone)}, so a restart would not help.`,
  ...reconnectIt(seen),
});

export const lacksChannelFlag = (session: Session): Finding => ({
  detail: `${LACKS_CHANNEL_FLAG} Telegram messages do not reach it.`,
  ...restartIt(session, 'To restart it with its earlier flags:'),
  cures: ['restart'],
});

export const channelOff = (reason: string): Finding => ({
  detail: `Claude Code drops this session’s Telegram messages${reason ? `: ${reason}` : ''}.`,
  advice: 'To fix: start claude with --channels, logged in to an account that has channels enabled.',
});
