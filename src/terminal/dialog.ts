import { type Grid, indentOf, isBorder, type Row, toPlainText } from './rows.ts';

export interface DialogOption {
  /** Without its number or checkbox. For an empty text field, its placeholder. */
  label: string;
  /** The grey text beside or under the label. */
  detail?: string;
  isTextField: boolean;
  /** Present where several options can be ticked. Choosing the option then toggles it. */
  isChecked?: boolean;
}

/** What a dialog shows. */
export interface DialogContent {
  /** Everything above the options: the title, a command or plan, and the question. */
  question: string;
  /** Empty for a panel that only Esc closes. */
  options: DialogOption[];
  /** The index of the option that Enter would choose. */
  selected: number;
  /** What has been typed in the selected option, when that is a text field. */
  fieldText?: string;
  /** The conversation above the dialog. */
  above: string;
}

const POINTER = /^ +\u276f /;
/** The margin of an option: a pointer or scroll arrow, a number and a checkbox, each optional. */
const MARGIN = /^ *(?:[\u276f\u2191\u2193] +)?(?<number>\d+\. +)?(?:\[(?<box>.)\] +)?/;
const SCROLLED_OPTION = /^ +[\u2191\u2193] (?!\d+ more)/;
const KEY_HINT = /\b(esc|enter) to \w/i;
/** How near the right edge Claude Code wraps a dialog's text. */
const RIGHT_PADDING = 4;

const marginOf = (row: Row): RegExpExecArray => MARGIN.exec(row.text) as RegExpExecArray;
const oneLine = (parts: string[]): string => parts.join(' ').replace(/\s+/g, ' ').trim();

/** An option's text can imitate a pointer, so the row that has the terminal's cursor comes first. */
function findPointer({ rows, cursor }: Grid): number | undefined {
  if (POINTER.test(rows[cursor.row]?.text ?? '')) return cursor.row;
  const last = rows.findLastIndex(({ text }) => POINTER.test(text));
  return last > rows.findLastIndex(isBorder) ? last : undefined;
}

/** Without numbers, a wrapped label lines up with the next option. It starts in lower case and did not fit above. */
function isWrapped(row: Row, previous: Row, width: number): boolean {
  const [word = ''] = row.text.trim().split(' ');
  return /^[\p{Ll}(]/u.test(word) && previous.text.length + word.length >= width - RIGHT_PADDING;
}

/** The rows around the pointer, as a list of row numbers for each option. */
function groupOptions({ rows, width }: Grid, pointer: number): number[][] {
  const column = indentOf(rows[pointer] as Row);
  const isInList = (row?: Row): boolean => !!row && (indentOf(row) > column || SCROLLED_OPTION.test(row.text));
  let [first, last] = [pointer, pointer];
  while (isInList(rows[first - 1])) first--;
  while (isInList(rows[last + 1])) last++;
  const list = rows.slice(first, last + 1);
  const isAligned = (row: Row): boolean => indentOf(row) <= column + 2;
  const hasNumber = (row: Row): boolean => isAligned(row) && !!marginOf(row).groups?.number;
  const isNumbered = list.some(hasNumber);

  const groups: number[][] = [];
  for (const [offset, row] of list.entries()) {
    const head = rows[groups.at(-1)?.[0] ?? -1];
    // A list of checkboxes ends in a button that has no number and starts left of the labels.
    const isButton = head && marginOf(head).groups?.box && row.strong && indentOf(row) < marginOf(head)[0].length;
    const startsOption = isNumbered
      ? hasNumber(row) || isButton
      : isAligned(row) && row.strong && !(head && isWrapped(row, list[offset - 1] as Row, width));
    if (startsOption || first + offset === pointer) groups.push([]);
    groups.at(-1)?.push(first + offset);
  }
  return groups;
}

function readOption(group: number[], { rows, cursor, hasStyles }: Grid): DialogOption & { typed?: string } {
  const own = group.map((at) => rows[at] as Row);
  const margin = marginOf(own[0] as Row);
  const start = margin[0].length;
  const cut = (part: keyof Row): string[] => own.map((row, at) => row[part].slice(at === 0 ? start : 0));
  const [shown, strong] = [cut('text'), cut('strong')];
  const box = margin.groups?.box;
  const checkbox = box ? { isChecked: box !== ' ' } : {};

  // The terminal's cursor rests on the pointer, except in a text field.
  const hasCursor = group.includes(cursor.row) && cursor.column >= start;
  const isEmpty = hasCursor ? cursor.row === group[0] && cursor.column === start : !strong[0];
  // A second column, after a wide gap, describes the option.
  const gap = (shown[0] ?? '').search(/ {2}/);
  const labelRows = isEmpty || !hasStyles ? shown.slice(0, 1) : strong;
  const label = oneLine(gap < 0 ? labelRows : labelRows.map((text, at) => text.slice(0, at === 0 ? gap : start + gap)));
  const whole = oneLine(shown);
  const detail = whole.startsWith(label) ? whole.slice(label.length).replace(/^[ \u00b7]+/, '') : '';
  const typed = hasCursor ? { typed: isEmpty && oneLine(strong).length <= 1 ? '' : oneLine(strong) } : {};
  return { label, ...(detail && { detail }), isTextField: hasCursor || isEmpty, ...checkbox, ...typed };
}

function splitAtBorder(rows: Row[]): Pick<DialogContent, 'question' | 'above'> {
  const border = rows.findLastIndex(isBorder);
  return { question: toPlainText(rows.slice(border + 1)), above: toPlainText(rows.slice(0, border + 1)) };
}

/** A dialog with no list is known by the hint about keys at its end. */
function findPanel({ rows }: Grid): DialogContent | undefined {
  const parts = splitAtBorder(rows);
  const hints = oneLine(parts.question.split('\n').slice(-2));
  const action = /\bPress Enter to (\w+)/.exec(hints)?.[1];
  const options = action ? [{ label: action, isTextField: false }] : [];
  return KEY_HINT.test(hints) ? { ...parts, options, selected: 0 } : undefined;
}

/** Finds a dialog by its shape, on a screen that has no input box: a list with a pointer at one of its options. */
export function findDialog(grid: Grid): DialogContent | undefined {
  const pointer = findPointer(grid);
  if (pointer === undefined) return findPanel(grid);
  const groups = groupOptions(grid, pointer);
  const options = groups.map((group) => readOption(group, grid));
  const selected = groups.findIndex(([row]) => row === pointer);
  return {
    ...splitAtBorder(grid.rows.slice(0, groups[0]?.[0])),
    options: options.map(({ typed, ...option }) => option),
    selected,
    fieldText: options[selected]?.typed,
  };
}
