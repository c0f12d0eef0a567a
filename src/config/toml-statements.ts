import { parse } from 'smol-toml';
import { attempt } from '../system/files.ts';

/** A table header, a key with its whole value, or one other line. */
export interface Statement {
  text: string;
  /** Where it starts, counted from 1. */
  line: number;
  isHeader: boolean;
}

const MAY_SPAN_LINES = /=\s*("""|'''|\[|\{)/;

/** The parser decides where a value ends, so that a line within a long string is not taken for a key. */
function countLines(lines: string[], start: number): number {
  if (!MAY_SPAN_LINES.test(lines[start] ?? '')) return 1;
  let text = '';
  for (const [index, line] of lines.slice(start).entries()) {
    text += line;
    if (attempt(() => parse(text))) return index + 1;
  }
  return 1;
}

/** Joining the statements gives back the whole text. A line that is not valid TOML is a statement of its own. */
export function splitStatements(toml: string): Statement[] {
  const lines = toml.split(/(?<=\n)/);
  const statements: Statement[] = [];
  for (let start = 0; start < lines.length; ) {
    const count = countLines(lines, start);
    const text = lines.slice(start, start + count).join('');
    // A header may have lost its opening bracket.
    statements.push({ text, line: start + 1, isHeader: /^\s*(\[|[\w."'-]+\]\s*$)/.test(text) });
    start += count;
  }
  return statements;
}
