import { readSync } from 'node:fs';

const NEWLINE = 10;
const chunk = Buffer.allocUnsafe(64 * 1024);
/** A longer line is a pasted file or a tool's output, never one that is looked for. */
const LONGEST_LINE = 512 * 1024;
const FARTHEST_BACK = 32 * 2 ** 20;

export interface Line {
  /** Undefined for a line too long to read. */
  text?: string;
  start: number;
  /** Just past its newline. */
  end: number;
}

function readLine(fd: number, start: number, end: number): Line {
  if (end - start > LONGEST_LINE) return { start, end };
  const bytes = Buffer.allocUnsafe(end - start);
  return { text: bytes.toString('utf8', 0, readSync(fd, bytes, 0, bytes.length, start)), start, end };
}

/** The whole lines between `from` and `size`, newest first. A half-written last line is left for the next look. */
export function* linesBackwards(fd: number, from: number, size: number): Generator<Line> {
  const floor = Math.max(from, size - FARTHEST_BACK);
  let end: number | undefined;
  for (let position = size; position > floor; ) {
    const length = Math.min(chunk.length, position - floor);
    position -= length;
    const bytes = chunk.subarray(0, readSync(fd, chunk, 0, length, position));
    for (let at = bytes.lastIndexOf(NEWLINE); at >= 0; at = at > 0 ? bytes.lastIndexOf(NEWLINE, at - 1) : -1) {
      const start = position + at + 1;
      if (end !== undefined) yield readLine(fd, start, end);
      end = start;
    }
  }
  if (end !== undefined) yield floor === from ? readLine(fd, from, end) : { start: floor, end };
}
