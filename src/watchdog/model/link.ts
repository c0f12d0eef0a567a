import * as z from 'zod/mini';
import { Anchor } from './anchor.ts';

const number = z.number();
const maybeNumber = z.optional(number);
const maybeFlag = z.optional(z.boolean());

/** What one look at a poller's sockets leaves for the next. */
const Polling = z.object({
  lookedAt: number,
  /** By inode: bytes received, requests answered, and segments sent minus segments received. */
  sockets: z.record(z.string(), z.tuple([number, number, maybeNumber])),
  hasConnected: z.boolean(),
  heardAt: number,
  /** When it was last polling or downloading. Absent for a poller of unknown kind that was never seen polling. */
  workedAt: maybeNumber,
  hadPoll: maybeFlag,
  awaitsAnswer: maybeFlag,
  /** The traffic since a rate was last worked out. `followsGap` says that much went uncounted just before. */
  window: z.object({ from: number, bytes: number, answers: number, followsGap: maybeFlag }),
  /** The latest rate, if it was far above an idle poller's. `answerBytes` is the average size of an answer. */
  highRate: z.optional(z.object({ perMinute: number, answerBytes: number })),
});
export type Polling = z.infer<typeof Polling>;

/** What is remembered about a session's connection to Telegram. */
export const LinkMemory = z.object({
  polling: z.optional(Polling),
  heartbeat: z.optional(Anchor),
  /** Telegram last refused this bot or showed a webhook, so it is asked on every tick. */
  doubted: maybeFlag,
  /** The first of the looks that have found the session without a poller of its own. */
  pollerLostAt: maybeNumber,
  /** When a question to Telegram about this bot last went unanswered. */
  unansweredAt: maybeNumber,
});

/** A request that is out and young enough to be a long poll. */
export interface Poll {
  sentAt: number;
  /** When its answer is late. */
  dueAt: number;
  /** False on a new connection, where a request that waits and one that was refused at once look the same. */
  isCertain: boolean;
}

/** What a poller's sockets show. */
export interface Link {
  pollerStartedAt: number;
  previousLookAt?: number;
  hasSockets: boolean;
  /** It has sockets now, or had some at an earlier look. */
  hasConnected: boolean;
  poll?: Poll;
  /** A request of any age is unanswered, so the poller is not pausing after a refusal. */
  awaitsAnswer: boolean;
  /** That request is older than a long poll, and nothing else has arrived for as long. */
  isOverdue: boolean;
  /** The poll of the previous look has ended, and a new one is out. */
  hasCompletedPoll: boolean;
  /** An answer lies unread in its socket. */
  blocked: boolean;
  /** When data last arrived, a TLS handshake included. */
  heardAt: number;
  workedAt?: number;
  highRate?: Polling['highRate'];
  /** Set while its rate is being measured afresh, because a busy connection replaced the one that was being counted. */
  measuringSince?: number;
  /** Its messages to claude lie unread. */
  outputUnread: boolean;
}

export type BotAnswer =
  | { kind: 'ok'; pending: number; hasWebhook: boolean; headerBytes: number }
  | { kind: 'rejected' | 'throttled' | 'unreachable'; reason: string };

/** What a look shows of a session's connection to Telegram. */
export interface LinkFacts {
  /** Silence counts from here: the last boot, resume, clock step or Telegram outage. */
  countFrom: number;
  heartbeatAt?: number;
  queue?: { files: number; oldestAt: number };
  /** What Telegram said during this look. Absent when there was no reason to ask. */
  bot?: BotAnswer;
  isTelegramDown?: boolean;
  doubted?: boolean;
}

export interface HostMemory {
  availablePercent: number;
  isLow: boolean;
  pageBytes: number;
}

/** No chat makes a poller send this many requests a minute. */
export const RACING_PER_MINUTE = 300;
