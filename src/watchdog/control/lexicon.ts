import { shellQuote } from '../../system/quote.ts';
import { formatDuration, formatTime } from '../../system/time.ts';
import { joined, plural } from '../../system/words.ts';
import type { Episode } from '../incident/decide.ts';
import { whyNotRestart } from '../incident/lexicon.ts';
import type { Hindrance } from '../model/verdict.ts';
import type { Row, Status } from './status.ts';

const forceIt = (name: string): string => `To restart it anyway: mcp-watchdog restart ${shellQuote(name)} --force`;

export const paused = (name: string | undefined, until: number, wall: number): string =>
  `Paused ${name ?? 'all sessions'} until ${formatTime(until, wall)}: no alerts and no repairs.`;
export const resumed = (name: string | undefined): string =>
  `Resumed ${name ?? 'all sessions'}, with a fresh restart budget.`;
export const reconnected = (name: string): string => `Reconnected the plugin of ${name}; the conversation was kept.`;
export const restarted = (name: string, hasConversation: boolean): string =>
  `Restarted ${name}.${hasConversation ? ' Its start script was given the conversation to resume.' : ''}`;
export const restartFailed = (name: string, problem: string): string => `Could not restart ${name}: ${problem}.`;
export const notRestarted = (name: string, hindrance: Hindrance, wall: number): string =>
  `Did not restart ${name}: ${whyNotRestart(hindrance, wall)}.\n${forceIt(name)}`;
export const notRestartedBlind = (name: string, detail: string): string =>
  `Did not restart ${name}. ${detail}\n${forceIt(name)}`;
export const noScriptFor = (name: string): string =>
  `${name} has no claude, so it needs a start_script of its own to be restarted.`;
export const incidentIsOver = (name: string): string => `That incident of ${name} is over; nothing was done.`;

/** The lines that follow a row's state and detail. */
export function statusNotes({ advice, since, pausedUntil, gaveUp }: Row, resumeCommand: string): string[] {
  const time = (iso: string): string => formatTime(Date.parse(iso), Date.now());
  return [
    joined(' ', [since && `Since ${time(since)}.`, advice]),
    pausedUntil && `Paused until ${time(pausedUntil)}.`,
    gaveUp && `The restart budget is spent. To renew it: ${resumeCommand}`,
  ].flatMap((note) => note || []);
}

/** What is wrong with the watchdog itself. */
export function watchdogWarnings({ lastTick, undelivered }: Status): string[] {
  return [
    !lastTick && 'No tick has run yet, so nothing is being watched. To start: mcp-watchdog install',
    lastTick?.overdue &&
      `The last tick is overdue: it ran ${formatDuration(lastTick.ageSeconds * 1000)} ago. To see why: mcp-watchdog doctor`,
    undelivered > 0 && `${plural(undelivered, 'notice')} not delivered yet.`,
  ].flatMap((line) => line || []);
}

/** Such as "reconnect failed, restart". */
export function repairsDone({ repairs }: Episode): string {
  return repairs
    .map(({ step, ok, byHand }) => `${step}${byHand ? ' by hand' : ''}${ok === false ? ' failed' : ''}`)
    .join(', ');
}

/** Never rounded up to 100%. */
export function formatUptime(uptime: number | undefined): string {
  return uptime === undefined ? 'not watched yet' : `${(Math.floor(uptime * 10_000) / 100).toFixed(2)}%`;
}
