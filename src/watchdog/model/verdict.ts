import type { Fault } from '../../config/fault-names.ts';

export interface Finding {
  /** What is wrong, in plain words. */
  detail: string;
  /** What the owner can do about it. */
  advice: string;
  /** When it began, where the evidence says. */
  since?: number;
  /** Could still be a long wait that Telegram asked for: counts as a bad tick, but confirms nothing by the clock. */
  provisional?: boolean;
  /** A new key is a new occurrence, and is told again. */
  key?: string;
  /** Overrides the fault's usual repairs. */
  incurable?: boolean;
  /** When this session last got an answer from the API. */
  answeredAt?: number;
}

export interface Doubt {
  state: 'STARTING' | 'UNKNOWN';
  detail: string;
  /** Passes by itself, or is told as a fault of the host. */
  expected?: boolean;
  /** When another look is likely to settle it. */
  recheckAt?: number;
}

/** Why a restart now would destroy work or be of no use. */
export type Hindrance = { kind: 'busy' | 'waiting' | 'typing' } | { kind: 'cached'; untilWall: number };

export interface Faulty extends Finding {
  state: Fault;
  hindrance?: Hindrance;
  /** The poller is there and polling, and the fault lies behind it. */
  isLinkUp?: boolean;
}

export interface Healthy {
  state: 'HEALTHY';
  detail: string;
  conversationId?: string;
  limitHasReset?: boolean;
  /** Its poller stores what it fetches, so an outage loses nothing. */
  keepsMessages?: boolean;
}

export type Verdict = Healthy | Doubt | Faulty;

export function isFaulty(verdict: Verdict): verdict is Faulty {
  return 'advice' in verdict;
}
