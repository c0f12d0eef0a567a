import { MINUTE, SECOND } from '../system/duration.ts';
import type { Fault } from './fault-names.ts';

export interface Traits {
  /** How far apart its two bad ticks must be, where time rather than calls confirms it. */
  settle: number;
  reconnect?: boolean;
  /** A restart helps once the fault is this old. */
  restartAfter?: number;
  kill?: boolean;
  /** Messages sent meanwhile may never be answered. */
  losesMessages?: boolean;
  /** Shared by every session of the account, so told once. */
  accountWide?: boolean;
  /** An everyday event: it never counts as flapping, and its end is silent or not told at all. */
  ending?: 'silent' | 'untold';
  /** An incident that was over before it could be told is dropped when shorter than this. */
  trivialUnder?: number;
}

/** Under a minute, so that the timer's next tick is always late enough. */
const NEXT_TICK = 45 * SECOND;
const lossy = { settle: NEXT_TICK, losesMessages: true };

export const FAULTS: Record<Fault, Traits> = {
  CLAUDE_DEAD: { ...lossy, settle: 20 * SECOND, restartAfter: 0 },
  CLAUDE_FROZEN: { ...lossy, restartAfter: 5 * MINUTE },
  POLLER_STOLEN: { ...lossy, settle: 2 * SECOND, reconnect: true },
  PLUGIN_DEAD: { ...lossy, settle: 2 * SECOND, reconnect: true, restartAfter: 0 },
  TOKEN_REJECTED: { settle: NEXT_TICK },
  WEBHOOK_SET: lossy,
  POLLER_CONFLICT: lossy,
  STUCK_INBOX: { ...lossy, reconnect: true, restartAfter: 0 },
  // A hung poll can heal by itself at 5 minutes.
  MCP_STALE: { ...lossy, reconnect: true, restartAfter: 6 * MINUTE },
  // Claude Code has retried these for 3 minutes by the time that it records them.
  LOGIN_EXPIRED: { ...lossy, settle: 2 * SECOND, accountWide: true },
  USAGE_LIMIT: { ...lossy, settle: 2 * SECOND, accountWide: true },
  CONTEXT_FULL: lossy,
  API_ERROR: lossy,
  NEEDS_INPUT: { settle: NEXT_TICK, ending: 'silent', trivialUnder: Infinity },
  CHANNEL_OFF: lossy,
  ACCESS_LOST: lossy,
  INPUT_IGNORED: lossy,
  NO_REPLY: { settle: NEXT_TICK, ending: 'untold' },
  TELEGRAM_DOWN: { settle: NEXT_TICK, trivialUnder: 10 * MINUTE },
  STRAY_POLLERS: { settle: NEXT_TICK, kill: true },
  LOW_MEMORY: { settle: NEXT_TICK },
};

export function hasRepair(fault: Fault): boolean {
  return Boolean(FAULTS[fault].reconnect) || FAULTS[fault].restartAfter !== undefined;
}
