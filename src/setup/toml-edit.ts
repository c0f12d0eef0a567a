import { parse, stringify } from 'smol-toml';
import { splitStatements } from '../config/toml-statements.ts';
import { attempt } from '../system/files.ts';

export type Value = string | number | boolean;

/** A statement, and where it belongs in the document. */
interface PlacedStatement {
  text: string;
  /** The table that it opens or lies in. */
  table: string[];
  /** From the top level; absent for a comment or a blank line. */
  path?: string[];
}

function pathIn(parsed: unknown): string[] {
  const isTable = typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed);
  const [entry] = isTable ? Object.entries(parsed) : [];
  return entry ? [entry[0], ...pathIn(entry[1])] : [];
}

function split(toml: string): PlacedStatement[] {
  const statements: PlacedStatement[] = [];
  let table: string[] = [];
  for (const { text, isHeader } of splitStatements(toml)) {
    const own = pathIn(parse(text));
    if (isHeader) table = own;
    statements.push({ text, table, path: isHeader ? table : own.length > 0 ? [...table, ...own] : undefined });
  }
  return statements;
}

/** Keys ignore letter case; a session's name does not. */
function startsWith(path: string[] | undefined, prefix: string[]): boolean {
  return (
    path !== undefined &&
    prefix.every((part, at) => (at === 1 && prefix[0] === 'sessions' ? path[at] : path[at]?.toLowerCase()) === part)
  );
}

const dotted = (path: string[]): string =>
  path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join('.');

function closingComment(text: string): string {
  const start = [...text.matchAll(/[ \t]*#/g)].find(({ index }) => attempt(() => parse(text.slice(0, index))));
  return start ? text.slice(start.index).trimEnd() : '';
}

function edit(toml: string, change: (statements: PlacedStatement[], newline: string) => void): string {
  const newline = toml.includes('\r\n') ? '\r\n' : '\n';
  const statements = split(/[^\n]$/.test(toml) ? toml + newline : toml);
  change(statements, newline);
  return statements.map(({ text }) => text).join('');
}

/** Sets one key in valid TOML and leaves every other line as it is. It cannot reach into an inline table. */
export function setKey(toml: string, path: string[], value: Value): string {
  return edit(toml, (statements, newline) => {
    const line = (table: string[], comment = ''): string =>
      `${dotted(path.slice(table.length))} =${stringify({ v: value }).trim().slice('v ='.length)}${comment}${newline}`;
    const parent = path.slice(0, -1);
    const old = statements.find((each) => startsWith(each.path, path));
    const sibling = statements.findLast((each) => startsWith(each.path, parent) && each.table.length <= parent.length);
    if (old) old.text = line(old.table, closingComment(old.text));
    else if (sibling) sibling.text += line(sibling.table);
    else if (parent.length > 0)
      statements.push({ text: `${newline}[${dotted(parent)}]${newline}${line(parent)}`, table: parent });
    else
      statements.splice(statements.some((each) => each.path) ? 0 : statements.length, 0, { text: line([]), table: [] });
  });
}

/** Removes a table's header and keys. Comments stay. */
export function removeTable(toml: string, table: string[]): string {
  return edit(toml, (statements) => {
    for (const [at, statement] of statements.entries()) {
      if (!startsWith(statement.path, table)) continue;
      const before = statements[at - 1];
      if (before?.text.trim() === '') before.text = '';
      statement.text = '';
    }
  });
}
