import type { Row, Status } from '../control/status.ts';
import { formatTime } from '../lexicon/time.ts';
import type { Colour } from './output.ts';
import { type Cell, formatTable, heading } from './table.ts';

const COLOURS: Record<string, Colour> = { HEALTHY: 'green', STARTING: 'yellow', UNKNOWN: 'yellow' };

function toRows(name: string, { state, detail, advice, since, pausedUntil, gaveUp }: Row): Cell[][] {
  const time = (iso: string): string => formatTime(Date.parse(iso), Date.now());
  const notes = [
    [since && `Since ${time(since)}.`, advice].filter(Boolean).join(' '),
    pausedUntil && `Paused until ${time(pausedUntil)}.`,
    gaveUp && `The restart budget is spent. To renew it: mcp-watchdog resume ${name}`,
  ];
  return [[name, [state, COLOURS[state] ?? 'red'], detail], ...notes.flatMap((note) => (note ? [['', '', note]] : []))];
}

export function statusTable({ sessions, host }: Status): string {
  return formatTable([
    heading('SESSION', 'STATE', 'DETAIL'),
    ...sessions.flatMap((row) => toRows(row.name, row)),
    ...host.flatMap((row) => toRows('(host)', row)),
  ]);
}
