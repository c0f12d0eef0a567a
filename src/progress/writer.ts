import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { SECOND } from '../system/duration.ts';
import { waitForLock } from '../system/lock.ts';
import { SessionCards } from './session-cards.ts';
import { markWriter, removeFiles, spoolDir } from './spool.ts';

const POLL_INTERVAL = 150;
/** How long the writer stays after the last card has ended, for hooks that are late. */
const LINGER = 1.5 * SECOND;
/** A last edit that Telegram has not accepted in this time is left to the tick. */
const LAST_EDIT_TIMEOUT = 20 * SECOND;

async function follow(cards: SessionCards): Promise<void> {
  let overSince: number | undefined;
  for (;;) {
    cards.refresh();
    const wasOver = cards.isOver();
    const isCurrent = await cards.publish();
    overSince = wasOver ? (overSince ?? performance.now()) : undefined;
    const overFor = performance.now() - (overSince ?? Infinity);
    if (isCurrent && overFor > LINGER && cards.msUntilNextEdit() === 0 && !cards.hasUnread()) return cards.clear();
    if (overFor > LAST_EDIT_TIMEOUT) return;
    // Each refresh lists the turn's files, so a turn with thousands of calls is refreshed less often.
    await sleep(Math.min(SECOND, POLL_INTERVAL + cards.eventCount / 20));
  }
}

/** Keeps a session's cards up to date until all have ended. Returns when another writer holds the session's lock. */
export async function runWriter(settings: Settings, session: string): Promise<void> {
  const dir = spoolDir(settings.state_dir);
  for (;;) {
    const mark = markWriter(dir, session, process.pid);
    const unlock = await waitForLock(dir, session, SECOND);
    const cards = unlock && new SessionCards(settings, session);
    if (cards) await follow(cards).finally(unlock);
    removeFiles(dir, [mark]);
    // A hook that saw the mark just before it was removed has started no other writer.
    if (!cards?.cards.length || !cards.hasUnread()) return;
  }
}
