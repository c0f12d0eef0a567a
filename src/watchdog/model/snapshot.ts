import type { Fault } from '../../config/fault-names.ts';
import type { Session } from '../../config/sessions.ts';
import type { Process } from '../../system/process.ts';
import type { Conversation, Polling } from './memory.ts';
import type { Clock } from './state.ts';

export interface Claude extends Process {
  /** idle, busy, shell or waiting, where the registry says. */
  status?: string;
  waitingFor?: string;
  waitingSince?: number;
  conversationId?: string;
  /** The start-up dialog on its pane. */
  dialog?: string;
  /** Why its MCP log says that it drops channel messages. */
  channelSkipped?: string;
  /** Until this wall time Claude Code will not start the plugin, having seen it fail. */
  failureCachedUntil?: number;
}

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
  rush?: Polling['rush'];
  /** Its messages to claude lie unread. */
  outputUnread: boolean;
}

export interface Poller extends Process {
  isOfficial: boolean;
  /** Another claude than the session's own started it. */
  thief?: number;
  link?: Link;
  /** Why there is no `link`. */
  blindness?: string;
  /** Another session that polls with the same token. */
  rival?: string;
}

export type PollerAbsence = { why: 'no-file' | 'not-a-pid' } | { why: 'gone' | 'recycled'; pid: number };

export type BotAnswer =
  | { kind: 'ok'; pending: number; hasWebhook: boolean; headerBytes: number }
  | { kind: 'rejected' | 'throttled' | 'unreachable'; reason: string };

export type StartReason = 'boot' | 'restart' | 'script' | 'claude' | 'plugin';

/** All that is known of one session at one moment. Times are on the steady clock unless they say otherwise. */
export interface Snapshot {
  session: Session;
  clock: Clock;
  countFrom: number;
  /** The fault of its open incident. */
  openFault?: Fault;
  /** The look itself failed; nothing else here is to be trusted. */
  failure?: string;
  claude?: Claude;
  poller?: Poller;
  absence?: PollerAbsence;
  starting?: StartReason;
  heartbeatAt?: number;
  queue?: { files: number; oldestAt: number };
  bot?: BotAnswer;
  isTelegramDown?: boolean;
  /** Telegram's last word on this bot was bad. */
  doubted?: boolean;
  conversation?: Conversation;
  queuedSince?: number;
  accessLost?: boolean;
}

export interface HostSnapshot {
  /** Undefined when nothing called for asking. */
  telegram?: { down: boolean; reason?: string };
  strays: Process[];
  memory?: { availablePercent: number; isLow: boolean };
}
