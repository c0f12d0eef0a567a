import { formatDuration, formatTime } from '../system/time.ts';
import { plural } from '../system/words.ts';
import type { History, SessionHistory } from '../watchdog/control/history.ts';
import { formatUptime, repairsDone } from '../watchdog/control/lexicon.ts';
import { isSession } from '../watchdog/model/state.ts';
import { paint } from './output.ts';
import { type Cell, formatTable, heading } from './table.ts';

const BAR_CELLS = 42;

/** Told apart by shape too, for a terminal without colour. */
function timeline({ from, to }: History, session: SessionHistory): string {
  const cellOf = (wall: number): number =>
    Math.min(BAR_CELLS - 1, Math.max(0, Math.floor(((wall - from) / (to - from)) * BAR_CELLS)));
  const cells = new Array<string>(BAR_CELLS).fill(paint('dim', '·'));
  if (session.uptime !== undefined) cells.fill(paint('green', '▁'), cellOf(session.from));
  for (const incident of session.incidents)
    cells.fill(paint('red', '█'), cellOf(incident.from), cellOf(incident.to ?? to) + 1);
  return cells.join('');
}

export function historyText(history: History): string {
  const { from, to, incidents, sessions } = history;
  const incidentRows = incidents.map((each): Cell[] => [
    formatTime(each.from, to, history.timezone),
    isSession(each.subject) ? each.subject : '(host)',
    each.faults.join(', '),
    each.to === undefined ? [`${formatDuration(to - each.from)}, open`, 'red'] : formatDuration(each.to - each.from),
    repairsDone(each) || '-',
  ]);
  const sessionRows = sessions.map((each): Cell[] => [
    each.name,
    formatUptime(each.uptime),
    plural(each.incidents.length, 'incident'),
    timeline(history, each),
  ]);
  return [
    incidents.length > 0
      ? formatTable([heading('BEGAN', 'SESSION', 'CAUSE', 'LENGTH', 'DONE'), ...incidentRows])
      : `No incidents in the last ${formatDuration(to - from)}.`,
    formatTable([heading('SESSION', 'UPTIME', '', `${formatTime(from, to, history.timezone)} to now`), ...sessionRows]),
  ].join('\n\n');
}

export function historyJson({ from, to, incidents, sessions }: History): object {
  const iso = (wall: number): string => new Date(wall).toISOString();
  return {
    from: iso(from),
    to: iso(to),
    sessions: sessions.map(({ name, uptime, incidents: own }) => ({
      name,
      uptime: uptime ?? null,
      incidents: own.length,
    })),
    incidents: incidents.map((each) => ({
      session: isSession(each.subject) ? each.subject : null,
      faults: each.faults,
      detail: each.detail,
      from: iso(each.from),
      to: each.to === undefined ? null : iso(each.to),
      seconds: Math.round(((each.to ?? to) - each.from) / 1000),
      repairs: each.repairs,
    })),
  };
}
