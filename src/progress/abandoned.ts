import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { DAY, SECOND } from '../system/duration.ts';
import { tryLock } from '../system/lock.ts';
import { Board } from './board.ts';
import { spoolDir } from './spool.ts';

/** Stands in for a writer that is gone. A turn that still runs gets a new writer from its next hook. */
export async function tendCards(settings: Settings, session: string, signal: AbortSignal): Promise<void> {
  const unlock = await tryLock(spoolDir(settings.state_dir), session);
  if (unlock) await finish(new Board(settings, session), signal).finally(unlock);
}

async function finish(board: Board, signal: AbortSignal): Promise<void> {
  board.look({ isAbandoned: true });
  // The gap between edits is worth waiting for; a long 429 is left to the next tick.
  if (board.restLeft() <= 3 * SECOND) await sleep(board.restLeft() + 1, undefined, { signal });
  const wasOver = board.isOver();
  const isCurrent = await board.publish(signal);
  if (wasOver && (isCurrent || Date.now() - board.lastEventAt > DAY)) board.clear();
}
