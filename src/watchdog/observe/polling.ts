import { MINUTE, SECOND } from '../../system/duration.ts';
import type { TcpSocket } from '../../system/sockets.ts';
import type { Link, Polling } from '../model/link.ts';
import { LONGEST_POLL } from '../model/link.ts';

/** The kernel stamps sockets in ticks of up to 4 ms, so a request can seem older than the answer before it. */
const STAMP_SLACK_MS = 8;
/** Telegram holds a repeated 409 for 3 s, so two rivals take turns within twice that. */
const LONGEST_CONFLICT_PAUSE = 7 * SECOND;
const START_UP = 5 * SECOND;
const SHORTEST_WINDOW = 30 * SECOND;
/** A healthy poller makes 2 requests a minute, and one in a 409 loop at least 20. */
const HIGH_RATE_PER_MINUTE = 15;
/** A hung poll reconnects after 5 minutes; a server that closes every connection makes new ones much sooner. */
const HUNG_RECONNECT = 4 * MINUTE;
/** Above an error page every 3 s. */
const DOWNLOAD_BYTES_PER_SECOND = 500;

export interface PollingLook {
  sockets: TcpSocket[];
  now: number;
  pollerStartedAt: number;
  silenceLimit: number;
  /** It is known to long-poll, even if it has never been seen to. */
  mustPoll: boolean;
}

type Traffic = Omit<Polling['window'], 'from'>;

const isWaiting = (socket: TcpSocket): boolean =>
  socket.unread === 0 && socket.msSinceSend <= socket.msSinceReceive + STAMP_SLACK_MS;
export const isParked = (socket: TcpSocket): boolean => isWaiting(socket) && socket.msSinceSend < LONGEST_POLL;

function trafficSince(last: Polling | undefined, sockets: TcpSocket[]): Traffic {
  const traffic = { bytes: 0, answers: 0 };
  for (const { inode, bytesReceived, answers } of sockets) {
    const [bytesBefore, answersBefore] = last?.sockets[inode] ?? [0, 0];
    traffic.bytes += bytesReceived - bytesBefore;
    traffic.answers += answers - answersBefore;
  }
  return traffic;
}

function followHearing(last: Polling | undefined, look: PollingLook): Pick<Polling, 'heardAt' | 'reconnectedAt'> {
  const { sockets, now } = look;
  const latest = now - Math.min(...sockets.map((socket) => socket.msSinceReceive));
  if (!last) return { heardAt: Math.max(latest, look.pollerStartedAt) };

  if (last.lookedAt - last.heardAt <= look.silenceLimit) {
    // Sockets that closed since the last look may have been in use until a moment ago.
    const haveClosed = sockets.length === 0 && Object.keys(last.sockets).length > 0;
    return { heardAt: haveClosed ? now : Math.max(last.heardAt, latest) };
  }
  // A TLS handshake counts as receiving, so after silence only an answer on a connection already seen is proof.
  const isNew = ({ inode }: TcpSocket): boolean => !(inode in last.sockets);
  const wasAnswered =
    trafficSince(
      last,
      sockets.filter((socket) => !isNew(socket)),
    ).bytes > 0;
  const reconnectsOften = sockets.some(isNew) && now - (last.reconnectedAt ?? -Infinity) < HUNG_RECONNECT;
  if (wasAnswered || reconnectsOften) return { heardAt: latest };
  return { heardAt: last.heardAt, reconnectedAt: sockets.some(isNew) ? now : last.reconnectedAt };
}

/** Counts traffic until there is enough time to take a rate from, which then stands until the next. */
function followWindow(last: Polling | undefined, traffic: Traffic, now: number): Pick<Polling, 'window' | 'highRate'> {
  const fresh = { from: now, bytes: 0, answers: 0 };
  if (!last) return { window: fresh };
  const { from } = last.window;
  const bytes = last.window.bytes + traffic.bytes;
  const answers = last.window.answers + traffic.answers;
  if (now - from < SHORTEST_WINDOW) return { window: { from, bytes, answers }, highRate: last.highRate };
  const perMinute = (answers * MINUTE) / (now - from);
  return {
    window: fresh,
    highRate: perMinute >= HIGH_RATE_PER_MINUTE ? { perMinute, answerBytes: bytes / answers } : undefined,
  };
}

/** Folds one look at a poller's sockets into what earlier looks showed. */
export function followPolling(
  last: Polling | undefined,
  look: PollingLook,
): { memory: Polling; link: Omit<Link, 'outputUnread'> } {
  const { sockets, now } = look;
  const hearing = followHearing(last, look);
  const traffic = trafficSince(last, sockets);
  const parked = sockets.some(isParked);
  const seconds = (now - (last?.lookedAt ?? look.pollerStartedAt)) / SECOND;
  const isDownloading = traffic.bytes > Math.max(1, seconds) * DOWNLOAD_BYTES_PER_SECOND;
  const workedAt =
    parked || (look.mustPoll && !last) || (isDownloading && last?.workedAt !== undefined) ? now : last?.workedAt;

  const hasConnected = Boolean(last?.hasConnected) || sockets.length > 0;
  const window = followWindow(last, traffic, now);
  const [freshest] = sockets.toSorted((a, b) => a.msSinceReceive - b.msSinceReceive);

  return {
    memory: {
      ...hearing,
      lookedAt: now,
      hasConnected,
      sockets: Object.fromEntries(sockets.map((socket) => [socket.inode, [socket.bytesReceived, socket.answers]])),
      workedAt,
      ...window,
    },
    link: {
      hasSockets: sockets.length > 0,
      hasConnected,
      waiting: sockets.some(isWaiting),
      parked,
      blocked: freshest !== undefined && freshest.unread > 0 && freshest.msSinceReceive > 2 * SECOND,
      heardAt: hearing.heardAt,
      workedAt,
      unproven: parked && hearing.reconnectedAt !== undefined,
      hasCompletedPoll: parked && hearing.heardAt - look.pollerStartedAt > START_UP,
      restless: sockets.some((socket) => isWaiting(socket) && socket.msSinceSend < LONGEST_CONFLICT_PAUSE),
      highRate: window.highRate,
    },
  };
}
