import { type Colour, paint } from './output.ts';

export type Cell = string | [text: string, colour: Colour];

/** Columns two spaces apart. The last is not padded, so that a long sentence costs the others nothing. */
export function formatTable(rows: Cell[][]): string {
  const textOf = (cell: Cell): string => (typeof cell === 'string' ? cell : cell[0]);
  const widths: number[] = [];
  for (const row of rows) {
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, textOf(cell).length);
  }
  const format = (cell: Cell, at: number): string =>
    (typeof cell === 'string' ? cell : paint(cell[1], cell[0])) +
    ' '.repeat(at < widths.length - 1 ? (widths[at] ?? 0) - textOf(cell).length : 0);
  return rows.map((row) => row.map(format).join('  ').trimEnd()).join('\n');
}

export function heading(...titles: string[]): Cell[] {
  return titles.map((title) => [title, 'dim']);
}
