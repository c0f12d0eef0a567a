import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { SECOND } from '../system/duration.ts';
import { waitForLock } from '../system/lock.ts';
import { Board } from './board.ts';
import { markWriter, removeFiles, spoolDir } from './spool.ts';

const BEAT = 150;
/** After the end, for hooks that are still on their way. */
const LINGER = 1.5 * SECOND;
/** After that long, a last edit that Telegram does not take is left to the tick. */
const PATIENCE = 20 * SECOND;

async function follow(board: Board): Promise<void> {
  let overSince: number | undefined;
  for (;;) {
    board.look();
    const wasOver = board.isOver();
    const isCurrent = await board.publish();
    overSince = wasOver ? (overSince ?? performance.now()) : undefined;
    const overFor = performance.now() - (overSince ?? Infinity);
    if (isCurrent && overFor > LINGER && board.restLeft() === 0 && !board.hasUnread()) return board.clear();
    if (overFor > PATIENCE) return;
    await sleep(BEAT);
  }
}

/** Keeps a session's cards up to date until all have ended. Gives way when another writer has them. */
export async function runWriter(settings: Settings, session: string): Promise<void> {
  const dir = spoolDir(settings.state_dir);
  for (;;) {
    const mark = markWriter(dir, session, process.pid);
    const unlock = await waitForLock(dir, session, SECOND);
    const board = unlock && new Board(settings, session);
    if (board) await follow(board).finally(unlock);
    removeFiles(dir, [mark]);
    // A hook that saw the mark a moment ago counts on this writer.
    if (!board?.cards.length || !board.hasUnread()) return;
  }
}
