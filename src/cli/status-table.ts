import { statusNotes } from '../watchdog/control/lexicon.ts';
import type { Row, Status } from '../watchdog/control/status.ts';
import type { Colour } from './output.ts';
import { type Cell, formatTable, heading } from './table.ts';

const COLOURS: Record<string, Colour> = { HEALTHY: 'green', STARTING: 'yellow', UNKNOWN: 'yellow' };

function toRows(name: string, row: Row): Cell[][] {
  const { state, detail } = row;
  const notes = statusNotes(row, `mcp-watchdog resume ${name}`);
  return [[name, [state, COLOURS[state] ?? 'red'], detail], ...notes.map((note) => ['', '', note])];
}

export function statusTable({ sessions, host }: Status): string {
  return formatTable([
    heading('SESSION', 'STATE', 'DETAIL'),
    ...sessions.flatMap((row) => toRows(row.name, row)),
    ...host.flatMap((row) => toRows('(host)', row)),
  ]);
}
