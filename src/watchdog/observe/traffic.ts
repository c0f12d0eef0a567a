import { MINUTE, SECOND } from '../../system/duration.ts';
import type { TcpSocket } from '../../system/sockets.ts';
import type { Polling } from '../model/link.ts';

/** A proxy's CONNECT, a TLS handshake and its session tickets look like this many answers. */
export const HANDSHAKE_ANSWERS = 4;
/** A rate is worked out once either of these is reached. */
const ENOUGH_TIME = 30 * SECOND;
const ENOUGH_ANSWERS = 8;
/** A healthy poller makes 2 requests a minute, and one in a 409 loop at least 20. */
const HIGH_RATE_PER_MINUTE = 15;
/** More than an error page every 3 s. */
const DOWNLOAD_BYTES_PER_SECOND = 500;

type Rate = Pick<Polling, 'window' | 'highRate'>;

function updateRate({ window, highRate }: Rate, now: number): Rate {
  const { from, bytes, answers } = window;
  if (now === from || (now - from < ENOUGH_TIME && answers < ENOUGH_ANSWERS)) return { window, highRate };
  const perMinute = (answers * MINUTE) / (now - from);
  return {
    window: { from: now, bytes: 0, answers: 0 },
    highRate: perMinute >= HIGH_RATE_PER_MINUTE ? { perMinute, answerBytes: bytes / answers } : undefined,
  };
}

/** Many requests may have gone uncounted: a new connection has made many, or has only just replaced one that was reused. */
function hasGap(last: Polling, sockets: TcpSocket[]): boolean {
  const wasReused = Object.values(last.sockets).some(([, answers]) => answers > HANDSHAKE_ANSWERS);
  return sockets.some(
    ({ inode, answers, msSinceSend }) =>
      !(inode in last.sockets) && (answers >= ENOUGH_ANSWERS || (wasReused && msSinceSend < SECOND)),
  );
}

/** Counts only connections that the last look saw too, because a new one's handshake adds up to 5 kB. */
export function measureTraffic(
  last: Polling | undefined,
  sockets: TcpSocket[],
  now: number,
): Rate & { isDownloading: boolean } {
  if (!last) return { window: { from: now, bytes: 0, answers: 0 }, isDownloading: false };
  const window = { ...last.window };
  for (const { inode, bytesReceived, answers } of sockets) {
    const [bytesBefore, answersBefore] = last.sockets[inode] ?? [bytesReceived, answers];
    window.bytes += bytesReceived - bytesBefore;
    window.answers += answers - answersBefore;
  }
  const rate = updateRate({ window, highRate: last.highRate }, now);
  const seconds = Math.max(1, (now - last.lookedAt) / SECOND);
  return {
    window: hasGap(last, sockets) && !rate.highRate ? { ...rate.window, followsGap: true } : rate.window,
    highRate: rate.highRate,
    isDownloading: window.bytes - last.window.bytes > seconds * DOWNLOAD_BYTES_PER_SECOND,
  };
}
