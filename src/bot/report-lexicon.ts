import { formatDuration, formatTime } from '../system/time.ts';
import { joined, plural } from '../system/words.ts';
import { clip } from '../telegram/text.ts';
import type { History } from '../watchdog/control/history.ts';
import { formatUptime, repairsDone, statusNotes, watchdogWarnings } from '../watchdog/control/lexicon.ts';
import type { Status, StatusRow } from '../watchdog/control/status.ts';
import { label } from '../watchdog/incident/lexicon.ts';
import type { Episode } from '../watchdog/model/episode.ts';
import type { JournalEntry } from './journal.ts';

const MARKS: Record<string, string> = { HEALTHY: '🟢', STARTING: '🟡', UNKNOWN: '🟡', STOPPED: '⏹' };

function statusRow(name: string, row: StatusRow, zone: string | undefined): string {
  const { state, detail, activity, advice, botAdvice = advice } = row;
  return joined('\n', [
    joined(', ', [`${MARKS[state] ?? '🔴'} [${name}] ${state}`, activity]),
    state !== 'HEALTHY' && detail,
    ...statusNotes({ ...row, advice: botAdvice }, `/resume ${name}`, zone),
  ]);
}

export function statusReport(status: Status, running: string | undefined, zone: string | undefined): string {
  const rows = [
    ...status.sessions.map((row) => statusRow(row.name, row, zone)),
    ...status.host.map((row) => statusRow('host', row, zone)),
  ];
  return joined('\n\n', [
    ...watchdogWarnings(status, '/doctor').map((warning) => `⚠️ ${warning}`),
    status.sessions.length === 0 && 'No sessions found. To see why: /doctor',
    rows.join('\n'),
    running,
  ]);
}

const INCIDENTS_SHOWN = 20;

function episodeLine(episode: Episode, { to, timezone }: History): string {
  const length = formatDuration((episode.to ?? to) - episode.from);
  const what = `${formatTime(episode.from, to, timezone)} ${label(episode.subject)} ${episode.faults.join(', ')}`;
  return joined('; ', [what, episode.to === undefined ? `open for ${length}` : length, repairsDone(episode)]);
}

export function historyReport(history: History): string {
  const { from, to, incidents, sessions } = history;
  const older = incidents.length - INCIDENTS_SHOWN;
  return joined('\n\n', [
    `${incidents.length > 0 ? plural(incidents.length, 'incident') : 'No incidents'} in the last ${formatDuration(to - from)}.`,
    joined('\n', [
      older > 0 && `(${older} older not shown)`,
      ...incidents.slice(-INCIDENTS_SHOWN).map((each) => episodeLine(each, history)),
    ]),
    sessions.map(({ name, uptime }) => `[${name}] uptime: ${formatUptime(uptime)}`).join('\n'),
  ]);
}

export function journalReport(entries: JournalEntry[], zone: string | undefined): string {
  return entries.map(({ wall, text }) => `${formatTime(wall, Date.now(), zone)} ${clip(text, 250)}`).join('\n');
}

/** For a host whose ticks do not log to a journal that the bot may read. */
export function reportFromState(history: History, errors: Record<string, string>): string {
  const told = history.incidents.slice(-10).map((each) => `${episodeLine(each, history)}\n${clip(each.detail, 250)}`);
  return joined('\n\n', [
    'I find no recent lines from ticks in the journal, so this is from the watchdog’s own record.',
    told.length === 0 && `No incidents in the last ${formatDuration(history.to - history.from)}.`,
    ...told,
    ...Object.entries(errors).map(([source, problem]) => `⚠️ ${source}: ${problem}`),
  ]);
}

export const doctorTimedOut = (limit: number): string => `The check did not finish in ${formatDuration(limit)}.`;
