import type { Settings } from '../config/settings.ts';
import { dropUnclaimed, isLiveWriter, listSpool, sessionsWithCards, spoolDir } from './spool.ts';

/** Ends the cards whose writer died or gave up. One folder listing when there are none. Never throws. */
export async function closeAbandonedCards(settings: Settings, timeoutMs: number): Promise<void> {
  try {
    const dir = spoolDir(settings.state_dir);
    const files = listSpool(dir);
    dropUnclaimed(dir, files);
    const tended = files.filter((file) => isLiveWriter(dir, file)).map(({ session }) => session);
    const sessions = [...sessionsWithCards(files)].filter((session) => !tended.includes(session));
    if (sessions.length === 0) return;
    const { tendCards } = await import('./abandoned.ts');
    const signal = AbortSignal.timeout(Math.max(0, Math.floor(timeoutMs)));
    await Promise.allSettled(sessions.map((session) => tendCards(settings, session, signal)));
  } catch {
    // A card is never worth a tick.
  }
}
