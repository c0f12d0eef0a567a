import type { Session } from '../../config/sessions.ts';
import { commandLine, installCommandLine } from '../../system/command-line.ts';
import { DURATION_FORMS } from '../../system/duration.ts';
import { formatDuration, formatTime } from '../../system/time.ts';
import { joined, plural } from '../../system/words.ts';
import { clip } from '../../telegram/text.ts';
import { label } from '../incident/lexicon.ts';
import type { Episode } from '../model/episode.ts';
import type { Obstacle } from '../model/repair.ts';
import type { UnwatchedSession } from '../observe/unwatched.ts';
import type { Status, StatusRow } from './status.ts';

const forceIt = (name: string, command = commandLine('restart', name, '--force')): string =>
  `To restart it anyway: ${command}`;

export const paused = (name: string | undefined, until: number, wall: number, zone?: string): string =>
  `Paused ${name ?? 'all sessions'} until ${formatTime(until, wall, zone)}: no alerts and no repairs.`;
export const resumed = (name: string | undefined): string =>
  `Resumed ${name ?? 'all sessions'}, with a fresh restart budget.`;
export const reconnected = (name: string): string => `Reconnected the plugin of ${name}; the conversation was kept.`;
export const restarted = (name: string, remarks: string[] = []): string =>
  joined(' ', [`Restarted ${name}.`, ...remarks]);
export const restartFailed = (name: string, problem: string): string => `Could not restart ${name}: ${problem}.`;
export const notRestarted = (name: string, { kind, reason, advice }: Obstacle, forceCommand?: string): string =>
  joined('\n', [`Did not restart ${name}: ${reason}.`, advice, kind === 'in-use' && forceIt(name, forceCommand)]);
export const notRestartedUnseen = (name: string, detail: string, forceCommand?: string): string =>
  `Did not restart ${name}. ${detail}\n${forceIt(name, forceCommand)}`;
export const badDuration = (text: string): string =>
  `"${clip(text, 40)}" is not a duration above zero. Give ${DURATION_FORMS}.`;
export const noScriptFor = (name: string): string =>
  `${name} has no claude, so it needs a start_script of its own to be restarted.`;
export const incidentIsOver = (name: string): string => `That incident of ${name} is over; nothing was done.`;

/** The lines that follow a row's state and detail. */
export function statusNotes(
  { advice, since, pausedUntil, gaveUp }: StatusRow,
  resumeCommand: string,
  zone?: string,
): string[] {
  const time = (iso: string): string => formatTime(Date.parse(iso), Date.now(), zone);
  return [
    joined(' ', [since && `Since ${time(since)}.`, advice]),
    pausedUntil && `Paused until ${time(pausedUntil)}.`,
    gaveUp && `The restart budget is spent. To renew it: ${resumeCommand}`,
  ].flatMap((note) => note || []);
}

export const notWatched = ({ name, dir, pid }: UnwatchedSession, configFile: string): string =>
  `Claude (pid ${pid}) runs a Telegram session in ${dir}, which is not watched. To add it, put dir = ${JSON.stringify(dir)} under [sessions.${JSON.stringify(name)}] in ${configFile}, or with systemd run: ${installCommandLine()}`;

export const invalidAccess = ({ name, dir }: Session): string =>
  `${dir}/access.json is not valid JSON, or its allowFrom or groups has the wrong shape, so nobody counts as allowed in ${name}. Correct that file.`;

/** What is wrong with the watchdog itself. */
export function watchdogWarnings(
  { lastTick, undelivered, warnings }: Status,
  doctorCommand = commandLine('doctor'),
): string[] {
  return [
    !lastTick &&
      `No tick has run yet, so nothing is being watched. To start: ${installCommandLine()}, or without systemd: ${commandLine('watch')}`,
    lastTick?.overdue &&
      `The last tick is overdue: it ran ${formatDuration(lastTick.ageSeconds * 1000)} ago. To see why: ${doctorCommand}`,
    undelivered > 0 && `${plural(undelivered, 'notice')} not delivered yet.`,
    ...warnings,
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

export const testAlert = (names: string[], host: string): string =>
  `🔔 Test from mcp-watchdog on ${host}\nAlerts for ${clip(names.map(label).join(' '), 1000)} will arrive here.`;
