import * as z from 'zod/mini';
import { ConversationMemory } from './conversation.ts';
import { LinkMemory } from './link.ts';
import { ProcessMemory } from './processes.ts';

const maybeNumber = z.optional(z.number());
const yes = z.optional(z.boolean());

const SessionMemory = z.object({
  ...ProcessMemory.shape,
  ...LinkMemory.shape,
  ...ConversationMemory.shape,
  owner: z.optional(z.object({ id: z.string(), seenWall: z.number() })),
});

/** What one look leaves for the next. */
export const Memory = z.object({
  sessions: z.record(z.string(), SessionMemory),
  thoroughAt: maybeNumber,
  /** Silence counts from here: the last boot, resume, clock step or Telegram outage. */
  countFrom: maybeNumber,
  /** A request went unanswered, and only asking about every bot tells an outage from one bot's trouble. */
  askAll: yes,
  lowMemory: yes,
  hadStrays: yes,
});

export type Memory = z.infer<typeof Memory>;
export type SessionMemory = z.infer<typeof SessionMemory>;
