import { commandLine } from '../system/command-line.ts';
import { statusNotes } from '../watchdog/control/lexicon.ts';
import type { Status, StatusRow } from '../watchdog/control/status.ts';
import type { Colour } from './output.ts';
import { type Cell, formatTable, heading } from './table.ts';

const COLOURS: Record<string, Colour> = { HEALTHY: 'green', STARTING: 'yellow', STOPPED: 'dim', UNKNOWN: 'yellow' };

function toRows(name: string, row: StatusRow, zone?: string): Cell[][] {
  const { state, detail } = row;
  const notes = statusNotes(row, commandLine('resume', name), zone);
  return [[name, [state, COLOURS[state] ?? 'red'], detail], ...notes.map((note) => ['', '', note])];
}

export function statusTable({ sessions, host }: Status, zone?: string): string {
  return formatTable([
    heading('SESSION', 'STATE', 'DETAIL'),
    ...sessions.flatMap((row) => toRows(row.name, row, zone)),
    ...host.flatMap((row) => toRows('(host)', row, zone)),
  ]);
}
