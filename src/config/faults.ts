import { MINUTE, SECOND } from '../system/duration.ts';

/**
 * What a fault is about. Each topic has incidents of its own, so that a fault never hides one of another topic.
 * `dialog`, `queue` and `reply` are parts of the conversation that can be wrong while an API error stands.
 */
export const SESSION_TOPICS = ['link', 'access', 'dialog', 'conversation', 'queue', 'reply'] as const;
export type Topic = (typeof SESSION_TOPICS)[number] | 'account' | 'host';

export interface Traits {
  topic: Topic;
  /** How far apart its two bad ticks must be, where time rather than calls confirms it. A finding may override it. */
  settle: number;
  reconnect?: boolean;
  /** A restart helps once the fault is this old. */
  restartAfter?: number;
  /** The repair is to end processes that should not be running. */
  kill?: boolean;
  /** An everyday event, which never counts as flapping. Its end is sent without a sound, or not sent at all. */
  ending?: 'silent' | 'untold';
  /** Its alert is sent without a sound. */
  silent?: boolean;
  /** An incident that was over before its alert could be sent is dropped when shorter than this. */
  trivialUnder?: number;
}

/** For evidence that is certain: the second look only rules out a change that was half done. */
const AT_ONCE = SECOND / 2;
/** Under a minute, so that the timer's next tick is always late enough. */
const NEXT_TICK = 45 * SECOND;
const link = { topic: 'link', settle: NEXT_TICK } as const;
const account = { topic: 'account', settle: AT_ONCE } as const;
const conversation = { topic: 'conversation', settle: AT_ONCE } as const;
const host = { topic: 'host', settle: NEXT_TICK } as const;

/** Within a topic, a cause comes before its symptoms: the first fault that applies is the one reported. */
const TABLE = {
  CLAUDE_DEAD: { ...link, settle: 20 * SECOND, restartAfter: 0 },
  CLAUDE_FROZEN: { ...link, restartAfter: 5 * MINUTE },
  CLAUDE_DOUBLED: { ...link, kill: true },
  POLLER_STOLEN: { ...link, settle: AT_ONCE, reconnect: true },
  PLUGIN_DEAD: { ...link, settle: AT_ONCE, reconnect: true, restartAfter: 0 },
  TOKEN_REJECTED: link,
  WEBHOOK_SET: link,
  POLLER_CONFLICT: link,
  STUCK_INBOX: { ...link, reconnect: true, restartAfter: 0 },
  // A hung poll can heal by itself at 5 minutes.
  MCP_STALE: { ...link, reconnect: true, restartAfter: 6 * MINUTE },
  SERVER_LOST: { ...link, settle: AT_ONCE, reconnect: true, restartAfter: 0 },
  CHANNEL_OFF: link,
  ACCESS_LOST: { ...link, topic: 'access' },
  LOGIN_EXPIRED: account,
  BILLING_ERROR: account,
  USAGE_LIMIT: account,
  NEEDS_INPUT: { topic: 'dialog', settle: AT_ONCE, ending: 'silent', trivialUnder: Infinity },
  CONTEXT_FULL: conversation,
  API_ERROR: conversation,
  TURN_STALLED: { topic: 'queue', settle: NEXT_TICK, ending: 'silent' },
  INPUT_IGNORED: { topic: 'queue', settle: NEXT_TICK },
  NO_REPLY: { topic: 'reply', settle: NEXT_TICK, silent: true, ending: 'untold', trivialUnder: Infinity },
  TELEGRAM_DOWN: { ...host, trivialUnder: 10 * MINUTE },
  STRAY_POLLERS: { ...host, kill: true },
  LOW_MEMORY: host,
} satisfies Record<string, Traits>;

export type Fault = keyof typeof TABLE;
export const FAULTS: Record<Fault, Traits> = TABLE;
export const FAULT_NAMES = Object.keys(TABLE) as [Fault, ...Fault[]];

export const faultsOf = (topic: Topic): Fault[] => FAULT_NAMES.filter((fault) => FAULTS[fault].topic === topic);
