import type { Clock } from '../../system/clock.ts';
import { type Process, readLink, socketInode } from '../../system/process.ts';
import type { Result } from '../../system/result.ts';
import { readSockets, type SocketTable } from '../../system/sockets.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Poller } from '../model/processes.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { startedAt } from './clock.ts';
import { followPolling } from './polling.ts';

interface PollerSockets {
  poller: Process;
  /** It is not the poller of the last look. */
  isNew: boolean;
  isOfficial: boolean;
  inodes?: number[];
  sockets: Result<SocketTable>;
}

/** In a stream of messages one is often on its way, so bytes count as unread only if several readings in a row show them. */
function isStayingUnread(inode: number, { unix }: SocketTable, readings = 4): boolean {
  if (!unix.get(inode)?.unsent) return false;
  if (readings === 1) return true;
  const again = readSockets([inode]);
  return again.ok && isStayingUnread(inode, again, readings - 1);
}

/** Judges a poller's traffic from its sockets, and updates the session's memory in place. */
export function observeLink(
  { poller, isNew, isOfficial, inodes, sockets }: PollerSockets,
  memory: SessionMemory,
  clock: Clock,
): Pick<Poller, 'link' | 'whyNoLink'> {
  if (isNew) memory.polling = undefined;
  if (!inodes) return { whyNoLink: `may not read /proc/${poller.pid}/fd` };
  if (!sockets.ok) return { whyNoLink: sockets.reason };
  const network = readLink(poller.pid, 'ns/net');
  if (network && network !== readLink(process.pid, 'ns/net')) {
    return { whyNoLink: 'it runs in another network namespace, such as a container’s' };
  }

  const { memory: polling, link } = followPolling(memory.polling, {
    sockets: inodes.flatMap((inode) => sockets.tcp.get(inode) ?? []),
    inodes,
    now: clock.now,
    pollerStartedAt: startedAt(poller, clock),
    isOfficial,
  });
  memory.polling = polling;
  const outputUnread = isStayingUnread(socketInode(poller.pid, 1) ?? 0, sockets);
  return { link: { ...link, outputUnread } };
}

/**
 * How long the oldest poll had been out at this look. A poll that waits shows only that Telegram accepted it when it was
 * sent, so what the look knows of that poller is this much older than the look.
 */
export function oldestPollAge(snapshots: Snapshot[]): number {
  return Math.max(0, ...snapshots.map(({ poller, clock }) => clock.now - (poller?.link?.poll?.sentAt ?? clock.now)));
}
