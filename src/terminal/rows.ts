// Box-drawing characters are escaped in this folder's regular expressions: one character outside Latin-1 makes V8
// keep the whole bundle at two bytes for each character.

/** One row of a pane. */
export interface Row {
  text: string;
  /** `text` with spaces in place of what is dim or grey, which is how Claude Code draws hints and placeholders. */
  strong: string;
}

/** What a pane shows. */
export interface Grid {
  rows: Row[];
  width: number;
  cursor: { row: number; column: number };
  /** False under NO_COLOR, where `strong` tells nothing. */
  hasStyles: boolean;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are what is being read
const ESCAPE = /(\x1b\[[\d;:]*m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))/;
/** One attribute of a style sequence. A colour has several numbers. */
const ATTRIBUTE = /[345]8;(?:5;\d+|2;\d+;\d+;\d+)|[\d:]+/g;
const SETS_FOREGROUND = /^(0|[39]\d)(;|$)/;
const PALETTE_GREY = /^(37|90|38;5;(7|8|59|102|145|23[6-9]|24\d|250))$/;
const BORDER = /^[\u2500\u2594]{3}/;
const ONLY_RULE = /^\s*[\u2500\u2594\u254c]+\s*$/;

function isGreyColour(attribute: string): boolean {
  if (!attribute.startsWith('38;2;')) return PALETTE_GREY.test(attribute);
  const levels = attribute.split(';').slice(2).map(Number);
  return new Set(levels).size === 1 && levels.every((level) => level > 48 && level < 200);
}

/** Takes the output of `capture-pane -e`, in which a style carries over from row to row. */
export function toGrid(capture: string, width: number, cursor: Grid['cursor']): Grid {
  let [text, strong, isDim, isGrey] = ['', '', false, false];
  const parts = capture.split(ESCAPE);
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 0) {
      text += part;
      strong += isDim || isGrey ? part.replace(/[^\n]/g, ' ') : part;
    } else if (part[1] === '[') {
      for (const attribute of part.match(ATTRIBUTE) ?? ['0']) {
        if (['0', '2', '22'].includes(attribute)) isDim = attribute === '2';
        if (SETS_FOREGROUND.test(attribute)) isGrey = isGreyColour(attribute);
      }
    }
  }
  const strongRows = strong.split('\n');
  const rows = text.split('\n').map((row, at) => ({ text: row.trimEnd(), strong: strongRows[at]?.trimEnd() ?? '' }));
  return { rows, width, cursor, hasStyles: parts.length > 1 };
}

/** The column of the first character, or -1 for an empty row. */
export const indentOf = ({ text }: Row): number => text.search(/\S/);

/** A line from the left edge. Claude Code indents all conversation text, so only its own frames start there. */
export const isBorder = (row: Row | undefined): boolean => BORDER.test(row?.text ?? '');

/** Text without what a terminal may change: the spaces where it wraps, and characters that have no width. */
export const comparable = (text: string): string =>
  text.normalize().replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, '');

/** Text for a narrow display: no common indent, no long rules, no wide gaps, and one empty line at most. */
export function toPlainText(rows: Row[]): string {
  const margin = Math.min(...rows.filter(({ text }) => text && !ONLY_RULE.test(text)).map(indentOf));
  return rows
    .map(({ text }) => (ONLY_RULE.test(text) ? '────' : text.slice(margin)))
    .join('\n')
    .replace(/\u2500{5,}/g, '────')
    .replace(/\u00a0/g, ' ')
    .replace(/(?<=\S) {3,}|^ {24,}/gm, '  ')
    .replace(/\n*^(\u2500{4})$\n*/gm, '\n$1\n')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\n+$/g, '');
}
