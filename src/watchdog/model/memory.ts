import * as z from 'zod/mini';

const number = z.number();
const maybeNumber = z.optional(number);
const maybeText = z.optional(z.string());
const yes = z.optional(z.boolean());

/** A wall-clock stamp from someone else's file, and where it fell on the steady clock when first seen. */
const Anchor = z.object({ stamp: number, at: number });

const Polling = z.object({
  lookedAt: number,
  /** By inode: bytes received and requests answered. */
  sockets: z.record(z.string(), z.tuple([number, number])),
  hasConnected: z.boolean(),
  heardAt: number,
  /** When it last had a request out, or was taking in data. Absent for an unknown poller never seen polling. */
  workedAt: maybeNumber,
  /** A silent poller opened a new connection, which proves nothing yet. */
  reconnectedAt: maybeNumber,
  /** Traffic since a rate was last taken. */
  window: z.object({ from: number, bytes: number, answers: number }),
  /** That rate, when it was far above an idle poller's. */
  rush: z.optional(z.object({ perMinute: number, answerBytes: number })),
});

const Conversation = z.object({
  file: z.string(),
  offset: number,
  changedWall: maybeNumber,
  lastAnswerWall: maybeNumber,
  error: z.optional(z.object({ kind: z.string(), text: z.string(), wall: number, resetsWall: maybeNumber })),
  queuedWall: z.array(number),
  turn: z.optional(z.object({ id: z.string(), replied: z.boolean(), ended: z.boolean() })),
});

const SessionMemory = z.object({
  claude: z.optional(
    z.object({ pid: number, start: number, showsFlags: z.boolean(), hadPoller: z.boolean(), isProven: z.boolean() }),
  ),
  poller: z.optional(z.object({ pid: number, start: number })),
  pollerSeenAt: maybeNumber,
  /** When this outage was first excused as a start. */
  graceFrom: maybeNumber,
  owner: z.optional(z.object({ id: z.string(), seenWall: number })),
  polling: z.optional(Polling),
  heartbeat: z.optional(Anchor),
  waiting: z.optional(Anchor),
  queued: z.optional(Anchor),
  /** Telegram's last word on this bot was bad, so it is asked every tick. */
  doubted: yes,
  conversation: z.optional(Conversation),
  mcpLog: maybeText,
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
export type Polling = z.infer<typeof Polling>;
export type Conversation = z.infer<typeof Conversation>;
export type Anchor = z.infer<typeof Anchor>;
