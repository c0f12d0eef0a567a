import { marker } from './lexicon.ts';
import type { MessageRow } from './schema.ts';

export type TimeFormat = (unixSeconds: number) => string;

/** Clients cut off a longer answer: Claude Code at 25,000 tokens. */
const ANSWER_BYTES = 60_000;

/** Writes times as 2027-01-31 14:05:09. Throws on an unknown zone. */
export function timeFormatIn(timeZone: string): TimeFormat {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  return (unixSeconds) => format.format(unixSeconds * 1000);
}

/** Replaces the control characters that could hide or reorder the text around them. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD');
}

export function oneLine(text: string): string {
  return visible(text.replace(/\r\n|[\n\v\f\r\u0085\u2028\u2029]/g, ' ⏎ '));
}

/** `Name (ID)`. The name loses brackets and colons, so the first id on a line is always the true one. */
export function label(name: string, id: number): string {
  const plain = name.replace(/[\s\p{Cc}\p{Ps}\p{Pe}\p{Bidi_Control}:：﹕꞉∶]+/gu, ' ').trim();
  return `${plain || marker.noName} (${id})`;
}

export function messageLine({ date, sender_name, sender_id, text }: MessageRow, formatTime: TimeFormat): string {
  return `[${formatTime(date)}] ${label(sender_name, sender_id)}: ${oneLine(text)}`;
}

/** The first rows, up to `limit`, whose lines fit one answer. At least one, so that paging always advances. */
export function fitAnswer<Row>(rows: Row[], limit: number, lineOf: (row: Row) => string): (Row & { line: string })[] {
  const shown: (Row & { line: string })[] = [];
  let bytes = 0;
  for (const row of rows.slice(0, limit)) {
    const line = lineOf(row);
    bytes += Buffer.byteLength(line) + 1;
    if (bytes > ANSWER_BYTES && shown.length > 0) break;
    shown.push({ ...row, line });
  }
  return shown;
}
