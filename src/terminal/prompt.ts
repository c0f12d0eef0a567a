import { type Grid, indentOf, isBorder, type Row } from './rows.ts';

/** The box in which a person types to claude. */
export interface InputBox {
  /** The draft. It is empty when the box shows a placeholder, and starts with ! in shell mode, or with CUT_OFF. */
  input: string;
  /** The hints and status lines under the box. */
  footer: string;
}

/** Stands for the start of a draft that has scrolled out of the box. */
export const CUT_OFF = '…';

const PROMPT = /^[\u276f>!](\s|$)/;
const PROMPT_WIDTH = 2;
/** The top border may hold the session's name. */
const TOP_BORDER = /\u2500$/;
const SCROLLED_BORDER = /^\u2500+ \u2191 \d+ more /;

const joinRows = (rows: Row[], part: keyof Row): string =>
  rows.map((row) => row[part].slice(PROMPT_WIDTH).trim()).join(' ');

function readDraft(rows: Row[], { cursor, hasStyles }: Grid): string {
  const [shown, typed] = [joinRows(rows, 'text').trim(), joinRows(rows, 'strong').trim()];
  const sign = rows[0]?.text[0];
  if (sign === '!') return `!${typed}`;
  if (!sign?.trim()) return `${CUT_OFF}${typed}`;
  // The cursor is drawn on a placeholder's first letter, which is therefore not dim like the rest.
  // Older releases leave the terminal's own cursor at the left edge, under the box.
  const isAtStart = hasStyles ? typed.length === 1 && cursor.column <= PROMPT_WIDTH : cursor.column === PROMPT_WIDTH;
  return isAtStart && shown.length > 1 ? '' : typed;
}

/** Finds the box by its shape, at any width and above any status line: a prompt sign between two borders. */
export function findInputBox(grid: Grid): InputBox | undefined {
  const { rows } = grid;
  const top = rows.findLastIndex(({ text }, at) => {
    const above = rows[at - 1]?.text ?? '';
    return SCROLLED_BORDER.test(above) || (PROMPT.test(text) && TOP_BORDER.test(above));
  });
  const bottom = rows.findIndex((row, at) => at > top && indentOf(row) === 0);
  if (top < 0 || !isBorder(rows[bottom])) return undefined;
  return { input: readDraft(rows.slice(top, bottom), grid), footer: joinRows(rows.slice(bottom + 1), 'text') };
}

/** The list of agents has a box too, but what is entered there starts a new session. */
export const isAgentsView = ({ footer }: InputBox, text: string): boolean =>
  /^enter to (return|open|create|expand|collapse)\b/.test(footer) || /^\u276f describe a task for/m.test(text);

/** The Ctrl-O view has a border and a line of hints in place of the box. A narrow pane cuts that line short. */
export const isTranscriptView = ({ rows }: Grid): boolean =>
  /\bShowing d|\bverbose$/.test(rows[rows.findLastIndex(isBorder) + 1]?.text ?? '');
