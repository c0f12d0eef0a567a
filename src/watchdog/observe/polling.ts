import { SECOND } from '../../system/duration.ts';
import type { TcpSocket } from '../../system/sockets.ts';
import type { Link, Poll, Polling } from '../model/link.ts';
import { HANDSHAKE_ANSWERS, measureTraffic } from './traffic.ts';

/** The kernel stamps sockets in ticks of up to 4 ms, so a request can seem older than the answer before it. */
const STAMP_SLACK_MS = 8;
const LONGEST_ROUND_TRIP = SECOND;
/** The official plugin asks Telegram to hold each poll for 30 s. Telegram holds none for more than 50 s. */
const OFFICIAL_POLL = 32 * SECOND;
const LONGEST_POLL = 52 * SECOND;
/** A poller starts with a few other calls, which take no longer than this. */
const START_UP = 5 * SECOND;
/** The plugin replaces a hung poll after 5 minutes, so one that is replaced within this time was answered. */
const BEFORE_CLIENT_TIMEOUT = 150 * SECOND;
const UNREAD_TOO_LONG = 2 * SECOND;

export interface PollingLook {
  /** The poller's established connections. */
  sockets: TcpSocket[];
  /** Every socket that it holds, those that the server has closed included. */
  inodes: number[];
  now: number;
  pollerStartedAt: number;
  isOfficial: boolean;
}

const longestPoll = ({ isOfficial }: PollingLook): number => (isOfficial ? OFFICIAL_POLL : LONGEST_POLL);

/** Nothing has arrived since the last request went out. */
const isWaiting = (socket: TcpSocket): boolean =>
  socket.unread === 0 && socket.msSinceSend <= socket.msSinceReceive + STAMP_SLACK_MS;

/** TLS 1.3 session tickets arrive after a connection's first request, and look like a prompt answer to it. */
const mayHaveOnlyTickets = (socket: TcpSocket): boolean =>
  socket.unread === 0 &&
  socket.answers <= HANDSHAKE_ANSWERS &&
  socket.msSinceSend - socket.msSinceReceive < LONGEST_ROUND_TRIP;

/** As far as one look can tell, a long poll is out on this connection. */
export const isParked = (socket: TcpSocket): boolean =>
  socket.msSinceSend < LONGEST_POLL && (isWaiting(socket) || mayHaveOnlyTickets(socket));

/** `sockets` are in the order of their last requests, newest first. */
function findPoll(
  last: Polling | undefined,
  sockets: TcpSocket[],
  heardAt: number,
  look: PollingLook,
): Poll | undefined {
  const longest = longestPoll(look);
  const recent = sockets.filter(({ msSinceSend }) => msSinceSend < longest);
  const waiting = recent.findLast(isWaiting);
  const socket = waiting ?? recent[0];
  if (!socket) return undefined;
  const sentAt = look.now - socket.msSinceSend;
  const wasAnsweredAgain = socket.answers > (last?.sockets[socket.inode]?.[1] ?? Infinity);
  if (!waiting && (wasAnsweredAgain || !mayHaveOnlyTickets(socket))) return undefined;
  // A working poller asks again at once. A request after a pause is a retry, whose refusal may be on its way.
  const isRetry = socket.msSinceSend < LONGEST_ROUND_TRIP && sentAt - heardAt > LONGEST_ROUND_TRIP;
  if (isRetry) return undefined;
  return { sentAt, dueAt: sentAt + longest, isCertain: waiting !== undefined && socket.bytesReceived > 0 };
}

function followsAnsweredPoll(last: Polling | undefined, poll: Poll, look: PollingLook): boolean {
  if (!last?.hadPoll || poll.sentAt <= Math.max(last.lookedAt, look.pollerStartedAt + START_UP)) return false;
  const wasAnswered = ({ inode, bytesReceived }: TcpSocket): boolean =>
    bytesReceived > (last.sockets[inode]?.[0] ?? Infinity);
  return look.now - last.lookedAt < BEFORE_CLIENT_TIMEOUT || look.sockets.some(wasAnswered);
}

/** A nearby server answers within one kernel tick, so there the stamps cannot tell, and segments are counted instead. */
function isAwaitingAnswer(last: Polling | undefined, sockets: TcpSocket[], pollsCalmly: boolean): boolean {
  const waiting = sockets.find(isWaiting);
  if (!waiting || waiting.roundTripMs > STAMP_SLACK_MS) return waiting !== undefined;
  const surplusBefore = ({ inode }: TcpSocket): number | undefined => last?.sockets[inode]?.[2];
  // A handshake upsets a new connection's count. But if another socket shows its answer, the stamps can be trusted.
  if (surplusBefore(waiting) === undefined) return waiting.surplusSent > 0 || !sockets.every(isWaiting);
  const change = sockets.reduce((sum, each) => sum + each.surplusSent - (surplusBefore(each) ?? each.surplusSent), 0);
  // A long answer takes several segments and upsets the count. Calm polling shows that a request is out after all.
  return change === 0 ? Boolean(last?.awaitsAnswer) || pollsCalmly : change > 0;
}

function findHeardAt(last: Polling | undefined, { sockets, inodes, now, pollerStartedAt }: PollingLook): number {
  // A poller that has closed its connections may have been answered a moment ago. One that is stopped closes nothing.
  const hasClosedAll = last?.hadPoll && sockets.length === 0 && !inodes.some((inode) => inode in last.sockets);
  if (hasClosedAll) return now;
  return Math.max(last?.heardAt ?? pollerStartedAt, ...sockets.map(({ msSinceReceive }) => now - msSinceReceive));
}

/** Combines one look at a poller's sockets with what earlier looks showed. */
export function followPolling(
  last: Polling | undefined,
  look: PollingLook,
): { memory: Polling; link: Omit<Link, 'outputUnread'> } {
  const { now, pollerStartedAt } = look;
  const sockets = look.sockets.toSorted((a, b) => a.msSinceSend - b.msSinceSend);
  const heardAt = findHeardAt(last, look);
  const poll = findPoll(last, sockets, heardAt, look);
  const hasCompletedPoll = poll !== undefined && followsAnsweredPoll(last, poll, look);
  const { window, highRate, isDownloading } = measureTraffic(last, sockets, now);
  const isPolling = poll && (poll.isCertain || last?.hadPoll);
  const isWorking = isPolling || (last ? isDownloading && last.workedAt !== undefined : look.isOfficial);
  const shared = {
    heardAt,
    highRate,
    workedAt: isWorking ? now : last?.workedAt,
    hasConnected: Boolean(last?.hasConnected) || sockets.length > 0,
    awaitsAnswer: isAwaitingAnswer(last, sockets, hasCompletedPoll && !highRate),
  };
  const lastActivity = Math.max(heardAt, now - (sockets[0]?.msSinceSend ?? 0));
  const counters = sockets.map((each) => [each.inode, [each.bytesReceived, each.answers, each.surplusSent]]);
  return {
    memory: { ...shared, lookedAt: now, sockets: Object.fromEntries(counters), hadPoll: poll !== undefined, window },
    link: {
      ...shared,
      pollerStartedAt,
      previousLookAt: last?.lookedAt,
      hasSockets: sockets.length > 0,
      poll,
      hasCompletedPoll,
      isOverdue: shared.awaitsAnswer && shared.workedAt !== undefined && now - lastActivity >= longestPoll(look),
      blocked: !poll && sockets.some(({ unread }) => unread > 0) && now - heardAt > UNREAD_TOO_LONG,
      measuringSince: window.followsGap ? window.from : undefined,
    },
  };
}
