import * as z from 'zod/mini';
import { Anchor } from './anchor.ts';

const number = z.number();
const maybeNumber = z.optional(number);

const Conversation = z.object({
  file: z.string(),
  offset: number,
  changedWall: maybeNumber,
  lastAnswerWall: maybeNumber,
  error: z.optional(z.object({ kind: z.string(), text: z.string(), wall: number, resetsWall: maybeNumber })),
  queuedWall: z.array(number),
  turn: z.optional(z.object({ id: z.string(), replied: z.boolean(), ended: z.boolean() })),
});
export type Conversation = z.infer<typeof Conversation>;

/** What is remembered about a session's conversation. */
export const ConversationMemory = z.object({
  waiting: z.optional(Anchor),
  queued: z.optional(Anchor),
  conversation: z.optional(Conversation),
});

/** What a look shows of a session's conversation. */
export interface ConversationFacts {
  conversation?: Conversation;
  /** Since when a dialog has been open. */
  waitingSince?: number;
  queuedSince?: number;
}
