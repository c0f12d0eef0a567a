import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { DAY, SECOND } from '../system/duration.ts';
import { tryLock } from '../system/lock.ts';
import { SessionCards } from './session-cards.ts';
import { spoolDir } from './spool.ts';

/** Updates once the cards of a writer that is gone. A turn that still runs gets a new writer from its next hook. */
export async function updateAbandoned(settings: Settings, session: string, signal: AbortSignal): Promise<void> {
  const unlock = await tryLock(spoolDir(settings.state_dir), session);
  if (unlock) await finish(new SessionCards(settings, session), signal).finally(unlock);
}

async function finish(cards: SessionCards, signal: AbortSignal): Promise<void> {
  cards.refresh({ isAbandoned: true });
  // The usual gap between edits is waited out here. The longer wait after a 429 is left to the next tick.
  if (cards.msUntilNextEdit() <= 3 * SECOND) await sleep(cards.msUntilNextEdit() + 1, undefined, { signal });
  const wasOver = cards.isOver();
  const isCurrent = await cards.publish(signal);
  if (wasOver && (isCurrent || Date.now() - cards.lastEventAt > DAY)) cards.clear();
}
