import { fstatSync } from 'node:fs';
import * as z from 'zod/mini';
import { attempt, parseJson, withFile } from '../system/files.ts';
import { linesBackwards } from '../system/tail.ts';
import type { Card } from './card.ts';

const Message = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: z.string(),
  isSidechain: z.optional(z.literal(false)),
  message: z.object({ stop_reason: z.optional(z.unknown()) }),
});

function finalAnswerIn(fd: number): number | undefined {
  for (const { text } of linesBackwards(fd, 0, fstatSync(fd).size)) {
    if (text === undefined) return undefined;
    const last = parseJson(text, Message);
    if (last) return last.message.stop_reason === 'end_turn' ? Date.parse(last.timestamp) : undefined;
  }
  return undefined;
}

/** When the transcript says that the turn's answer was finished. A claude that exits right after it runs no Stop hook. */
export function answeredAt({ origin: { transcript }, startedAt }: Card): number | undefined {
  const at = transcript ? attempt(() => withFile(transcript, finalAnswerIn)) : undefined;
  return at !== undefined && at > startedAt ? at : undefined;
}
