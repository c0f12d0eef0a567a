import { MINUTE, SECOND } from '../../system/duration.ts';
import type { TcpSocket } from '../../system/sockets.ts';
import { type Polling, RACING_PER_MINUTE } from '../model/link.ts';

/** A proxy's CONNECT, a TLS handshake and its session tickets look like this many answers. */
export const HANDSHAKE_ANSWERS = 4;
/** A handshake is up to 5 kB, which would pass for long answers on a connection that has had fewer than this. */
const OUTWEIGHS_HANDSHAKE = 50;
/** A rate is worked out once either of these is reached. */
const ENOUGH_TIME = 30 * SECOND;
const ENOUGH_ANSWERS = 8;
/** A healthy poller makes 2 requests a minute, and one in a 409 loop at least 20. */
const HIGH_RATE_PER_MINUTE = 15;
/** More than an error page every 3 s. */
const DOWNLOAD_BYTES_PER_SECOND = 500;

type Rate = Pick<Polling, 'window' | 'highRate'>;

const newWindow = (from: number): Polling['window'] => ({ from, bytes: 0, answers: 0 });

function addTraffic(last: Polling, sockets: TcpSocket[]): Polling['window'] {
  const window = { ...last.window };
  for (const { inode, bytesReceived, answers } of sockets) {
    const before = last.sockets[inode];
    if (!before && answers < OUTWEIGHS_HANDSHAKE) continue;
    window.bytes += bytesReceived - (before?.[0] ?? 0);
    window.answers += answers - (before?.[1] ?? 0);
  }
  return window;
}

function updateRate({ window, highRate }: Rate, now: number): Rate {
  const { from, bytes, answers } = window;
  if (now === from || (now - from < ENOUGH_TIME && answers < ENOUGH_ANSWERS)) return { window, highRate };
  const perMinute = (answers * MINUTE) / (now - from);
  return {
    window: newWindow(now),
    highRate: perMinute >= HIGH_RATE_PER_MINUTE ? { perMinute, answerBytes: bytes / answers } : undefined,
  };
}

/**
 * One connection can carry all the polls and another all the short calls, so the answers of only one have a misleading
 * size. The count therefore starts again when a connection is replaced, unless the rate alone rules out a chat.
 */
function followReplacement(last: Polling, sockets: TcpSocket[], rate: Rate, now: number): Rate {
  const added = sockets.filter(({ inode }) => !(inode in last.sockets));
  const wasReplaced = Object.entries(last.sockets).some(
    ([old, [, answers]]) => answers > HANDSHAKE_ANSWERS && !sockets.some(({ inode }) => inode === Number(old)),
  );
  const hasBusyNewcomer = added.some(({ answers }) => answers >= ENOUGH_ANSWERS);
  if (!wasReplaced && !hasBusyNewcomer) return rate;
  const seemsBusy = rate.highRate !== undefined || hasBusyNewcomer || added.some((each) => each.msSinceSend < SECOND);
  const followsGap = seemsBusy || last.window.followsGap;
  const isRacing = (rate.highRate?.perMinute ?? 0) >= RACING_PER_MINUTE;
  return { window: { ...newWindow(now), followsGap }, highRate: isRacing ? rate.highRate : last.highRate };
}

/** Counts the answers that a poller gets, and their size. */
export function measureTraffic(
  last: Polling | undefined,
  sockets: TcpSocket[],
  now: number,
): Rate & { isDownloading: boolean } {
  if (!last) return { window: newWindow(now), isDownloading: false };
  const window = addTraffic(last, sockets);
  const seconds = Math.max(1, (now - last.lookedAt) / SECOND);
  return {
    ...followReplacement(last, sockets, updateRate({ window, highRate: last.highRate }, now), now),
    isDownloading: window.bytes - last.window.bytes > seconds * DOWNLOAD_BYTES_PER_SECOND,
  };
}
