import * as z from 'zod/mini';
import { SECOND } from '../../system/duration.ts';
import { Anchor } from './anchor.ts';

const number = z.number();
const maybeNumber = z.optional(number);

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
  highRate: z.optional(z.object({ perMinute: number, answerBytes: number })),
});
export type Polling = z.infer<typeof Polling>;

/** What is remembered about a session's connection to Telegram. */
export const LinkMemory = z.object({
  polling: z.optional(Polling),
  heartbeat: z.optional(Anchor),
  /** Telegram last refused this bot or showed a webhook, so it is asked on every tick. */
  doubted: z.optional(z.boolean()),
});

export interface Link {
  hasSockets: boolean;
  /** Now or at an earlier look. */
  hasConnected: boolean;
  /** A request is out and unanswered. */
  waiting: boolean;
  /** The same, and the request is young enough to be a long poll. */
  parked: boolean;
  /** An answer lies in its socket that it does not read. */
  blocked: boolean;
  heardAt: number;
  workedAt?: number;
  /** It was silent, and its new connection has yet to complete a poll. */
  unproven: boolean;
  /** It has heard from Telegram since the calls that it starts with. */
  hasCompletedPoll: boolean;
  /** Its latest request is only seconds old. */
  restless: boolean;
  highRate?: Polling['highRate'];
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
  bot?: BotAnswer;
  isTelegramDown?: boolean;
  doubted?: boolean;
}

/** The plugin's long poll lasts 30 s. */
export const LONGEST_POLL = 45 * SECOND;
