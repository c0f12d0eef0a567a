import { MINUTE, SECOND } from '../system/duration.ts';
import { describeError } from '../system/errors.ts';
import { TelegramRefusal, TelegramUnreachable } from '../telegram/errors.ts';
import { listener as say } from './lexicon.ts';

export interface Retry {
  problem: string;
  waitMs: number;
  isConflict?: boolean;
}

const doubling = (first: number, most: number, failures: number): number => Math.min(most, first * 2 ** (failures - 1));

/** What to say and how long to wait after the last of `failures` errors in a row. */
export function planRetry(error: unknown, failures: number): Retry {
  const soon = doubling(SECOND / 2, 15 * SECOND, failures);
  const later = doubling(5 * SECOND, MINUTE, failures);
  if (error instanceof TelegramUnreachable) return { problem: say.unreachable(error.message), waitMs: soon };
  if (!(error instanceof TelegramRefusal)) return { problem: say.failed(describeError(error)), waitMs: soon };
  if (error.code === 409) {
    return { problem: error.says('webhook') ? say.webhookConflict : say.conflict, waitMs: later, isConflict: true };
  }
  if (error.isBadToken) return { problem: say.badToken(error.message), waitMs: later };
  return { problem: say.failed(error.message), waitMs: Math.max(soon, error.retryAfterMs ?? 0) };
}
