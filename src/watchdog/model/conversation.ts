import * as z from 'zod/mini';
import { MINUTE } from '../../system/duration.ts';
import { Anchor } from './anchor.ts';
import { ApiError, type ErrorTopic, Proof, topicOf } from './api-error.ts';
import type { Backlog, MessageRef } from './verdict.ts';

const number = z.number();
const maybeNumber = z.optional(number);
const yes = z.optional(z.boolean());
const Ref = z.object({ chatId: z.string(), id: number });

/** A private Telegram message that has had no reply. */
const Message = z.lazy(() =>
  z.object({
    ...Ref.shape,
    /**
     * `queued`: it waits in Claude Code's queue. `skipped`: it still does, though a later one has been taken.
     * `taken`: Claude is working on it. `unanswered`: its turn ended normally. `cut-off`: a fault ended its turn.
     */
    stage: z.enum(['queued', 'skipped', 'taken', 'unanswered', 'cut-off']),
    arrivedWall: number,
    stageWall: number,
  }),
);
export type Message = z.infer<typeof Message>;

/** What a session's transcripts have shown so far. It holds no text of the conversation. */
const Conversation = z.object({
  file: z.string(),
  offset: number,
  /** Older entries at the start of the file are history that came with a resumed conversation. */
  fromWall: maybeNumber,
  /** The claude that was running at the last look. */
  writer: z.optional(z.object({ pid: number, start: number })),
  changedWall: maybeNumber,
  /** The last prompt, answer or tool result. Queued input and retried requests are not progress. */
  progressWall: maybeNumber,
  promptWall: maybeNumber,
  lastAnswerWall: maybeNumber,
  /** The last tool call asked for a plan to be approved. */
  offersPlan: yes,

  /** The latest error, unless there is proof that it is over. */
  error: z.optional(ApiError),
  /** An error of the other topic, which the latest one does not end. */
  earlierError: z.optional(ApiError),
  proofs: z.optional(z.partialRecord(z.enum(['conversation', 'account']), Proof)),
  /** The last turn ended in an error. Claude Code does not retry it. */
  lastTurnFailed: yes,

  /** When each input in the queue arrived, typed ones included. */
  queuedWall: z.array(number),
  messages: z.optional(z.array(Message)),
  /** The last few messages that Claude took. Telegram delivers a message again if its poller died before confirming it. */
  recentlyTaken: z.optional(z.array(Ref)),
  /** Calls of the plugin's tools that have no result yet. */
  calls: z.optional(z.array(z.object({ id: z.string(), name: z.string(), chatId: z.optional(z.string()) }))),
  /** The start of the turn in which Claude found the plugin's tools gone. */
  toolsGoneWall: maybeNumber,
  /** A Telegram message has been recognised as taken, and in the queue. Until then, a missing one proves nothing. */
  showsTaken: yes,
  showsQueued: yes,
});
export type Conversation = z.infer<typeof Conversation>;

/** The messages of one outage, from its first look until it is known what became of them. */
const Delivery = z.lazy(() =>
  z.object({
    waiting: z.array(z.object({ ...Ref.shape, isDelivered: yes })),
    /** When Telegram's queue was last seen. */
    checkedAt: maybeNumber,
    /** How many updates it held then. */
    pending: maybeNumber,
    /** When a poller was first seen working again. */
    backAt: maybeNumber,
    /** When Telegram's queue was first seen empty after that. */
    drainedAt: maybeNumber,
    /** Messages may have waited that are not listed. */
    isPartial: yes,
    /** Something other than this session's claude may have taken messages. */
    isBlind: yes,
    /** The start of the incident that it belongs to, once there is one. */
    outageSince: maybeNumber,
  }),
);
export type Delivery = z.infer<typeof Delivery>;

/** What is remembered about a session's conversation. */
export const ConversationMemory = z.object({
  conversation: z.optional(Conversation),
  delivery: z.optional(Delivery),
  account: z.optional(z.string()),
  /** While the session is logged out: when the saved login expires, and since when it has said so. */
  login: z.optional(z.object({ expiresWall: number, savedWall: number })),
  waiting: z.optional(Anchor),
  /** Someone has been at the keyboard since the open dialog appeared. */
  attended: yes,
  queued: z.optional(Anchor),
  stalled: z.optional(Anchor),
  toolsGone: z.optional(Anchor),
});

export interface OpenDialog {
  kind: 'start-up' | 'question' | 'plan' | 'permission' | 'other';
  /** The same for all steps of one dialog. */
  key: string;
  since: number;
  /** When the owner should hear of it. */
  dueAt: number;
}

/** What a look shows of a session's conversation. */
export interface ConversationFacts {
  conversation?: Conversation;
  account?: string;
  openDialog?: OpenDialog;
  /** Since when an idle claude has had input in its queue. */
  queuedSince?: number;
  /** Since when a message has waited under a busy claude that makes no progress. */
  stalledSince?: number;
  /** Since when Claude has been without the tools of the present poller. */
  toolsGoneSince?: number;
  /** What became of the messages of the outage that has just ended, or when to look again to learn that. */
  backlog?: Backlog | { recheckAt: number };
}

/** How long input may wait where `input_wait` is not set and nothing calls for telling sooner. */
export const USUAL_INPUT_WAIT = 5 * MINUTE;
export const STALLED_AFTER = 30 * MINUTE;

export const isSameMessage = (a: MessageRef, b: MessageRef): boolean => a.chatId === b.chatId && a.id === b.id;
export const isInQueue = ({ stage }: Message): boolean => stage === 'queued' || stage === 'skipped';

/** Oldest first. */
export function messagesAt(conversation: Conversation | undefined, ...stages: Message['stage'][]): Message[] {
  return conversation?.messages?.filter(({ stage }) => stages.includes(stage)) ?? [];
}

export function standingError(conversation: Conversation | undefined, topic: ErrorTopic): ApiError | undefined {
  return [conversation?.error, conversation?.earlierError].find((error) => error && topicOf(error) === topic);
}
