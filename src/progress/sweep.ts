import type { Settings } from '../config/settings.ts';
import { refuseRootInUserFolder } from '../system/files.ts';
import { dropUnusedEvents, isLiveWriter, listSpool, sessionsWithCards, spoolDir } from './spool.ts';

/** Ends the cards whose writer died or gave up. One folder listing when there are none. Never throws. */
export async function closeAbandonedCards(settings: Settings, timeoutMs: number): Promise<void> {
  try {
    const dir = spoolDir(settings.state_dir);
    const files = listSpool(dir);
    if (files.length === 0) return;
    refuseRootInUserFolder(dir);
    dropUnusedEvents(dir, files);
    const withWriter = files.filter((file) => isLiveWriter(dir, file)).map(({ session }) => session);
    const sessions = [...sessionsWithCards(files)].filter((session) => !withWriter.includes(session));
    if (sessions.length === 0) return;
    const { updateAbandoned } = await import('./abandoned.ts');
    const signal = AbortSignal.timeout(Math.max(0, Math.floor(timeoutMs)));
    await Promise.allSettled(sessions.map((session) => updateAbandoned(settings, session, signal)));
  } catch {
    // A problem with a card must not fail the tick.
  }
}
