import { entryFile } from '../system/package.ts';
import type { CardEvent } from './event.ts';
import {
  addEvent,
  dropUnusedEvents,
  isLiveWriter,
  listSpool,
  markWriter,
  sessionsWithCards,
  spoolDir,
} from './spool.ts';

async function startWriter(stateDir: string, session: string): Promise<void> {
  const { spawn } = await import('node:child_process');
  // Detached, so that it can still say "interrupted" when claude's whole process group is killed.
  const { pid } = spawn(process.execPath, [entryFile, 'card-writer', '--', session, stateDir], {
    detached: true,
    stdio: 'ignore',
  });
  if (pid) markWriter(spoolDir(stateDir), session, pid);
}

/** Leaves the event for the session's writer, and starts one if a card needs it. Never touches the network. */
export async function recordEvent(stateDir: string, session: string, event: CardEvent): Promise<void> {
  const dir = spoolDir(stateDir);
  // A long turn leaves thousands of plain events, and the hook needs none of them.
  const own = listSpool(dir, (name) => name.startsWith(`${session}.`) && !name.endsWith('.event'));
  const showsDetail = own.some(({ role }) => role === 'private');
  addEvent(dir, session, 'detail' in event && !showsDetail ? { ...event, detail: undefined } : event);

  const hasCard = (event.kind === 'prompt' && event.origin) || sessionsWithCards(own).size > 0;
  if (!hasCard) dropUnusedEvents(dir, listSpool(dir));
  else if (!own.some((file) => isLiveWriter(dir, file))) await startWriter(stateDir, session);
}
