import type { Fault } from '../../config/faults.ts';

/** What the owner can do from the phone, each shown as a button. `dialog` is one button for each option on the screen. */
export const CURES = ['restart', 'compact', 'clear', 'login', 'continue', 'screen', 'escape', 'dialog'] as const;
export type Cure = (typeof CURES)[number];

export interface Finding {
  /** What is wrong, in plain words. */
  detail: string;
  /** What the owner can do about it. */
  advice: string;
  /** The advice in the command bot's words, where `advice` needs a shell or the session's terminal. */
  botAdvice?: string;
  cures?: Cure[];
  /** When it began, where the evidence says. */
  since?: number;
  /** Replaces the settle time in the fault table. */
  settle?: number;
  /** It could be harmless until then, so it counts as a bad tick but is not confirmed earlier. */
  notBefore?: number;
  /** A new key is a new occurrence, which gets a new alert. */
  key?: string;
  /** None of the fault's usual repairs would help. */
  incurable?: boolean;
  /** Something else, such as a supervisor, may bring the session back until then, so no restart is made earlier. */
  restartAt?: number;
}

export interface Faulty extends Finding {
  state: Fault;
}

/** Neither a bad tick nor the end of an incident. */
export interface Inconclusive {
  state: 'STARTING' | 'UNKNOWN';
  detail: string;
  /** It passes by itself or is reported as a fault of the host, so it never gets a notice of its own. */
  expected?: boolean;
  /** When another look is likely to settle it. */
  recheckAt?: number;
}

/** Not running, and meant not to be. It gets one silent notice and no repair. */
export interface Stopped extends Pick<Finding, 'detail' | 'advice' | 'botAdvice' | 'cures'> {
  state: 'STOPPED';
}

export interface MessageRef {
  chatId: string;
  id: number;
}

/** What became of the messages that were sent while the link was down. Some may be known lost even when the rest is unknown. */
export type Backlog = { known: false; lost?: MessageRef[] } | { known: true; delivered: number; lost: MessageRef[] };

export interface Healthy {
  state: 'HEALTHY';
  detail: string;
  /** A sentence that says what proves an incident of this topic over, such as a good answer. */
  proof?: string;
  /** What the message that ends the incident offers. */
  cures?: Cure[];
  conversationId?: string;
  /** Given for a link that has just come back, also from an outage too short to be an incident. */
  backlog?: Backlog;
  /** When a fault may begin with no change that would wake a tick. */
  recheckAt?: number;
}

export type Verdict = Healthy | Inconclusive | Stopped | Faulty;

export function isFaulty(verdict: Verdict): verdict is Faulty {
  return 'advice' in verdict && verdict.state !== 'STOPPED';
}
