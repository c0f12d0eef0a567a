import { execFileSync } from 'node:child_process';
import { describeError, errorCode } from './errors.ts';

export interface TcpSocket {
  inode: number;
  unread: number;
  msSinceSend: number;
  msSinceReceive: number;
  bytesReceived: number;
  /** At most this many requests were answered. */
  answers: number;
}

export interface UnixSocket {
  /** Bytes that the other end has not read. */
  unsent: number;
  /** 0 once nobody holds the other end. */
  peer: number;
}

export interface SocketTable {
  tcp: Map<number, TcpSocket>;
  unix: Map<number, UnixSocket>;
}

/** Reads `ss -txineH`, keeping only the wanted inodes. A socket's details follow on an indented line. */
export function parseSockets(output: string, wanted: Set<number>): SocketTable {
  const table: SocketTable = { tcp: new Map(), unix: new Map() };
  for (const row of output.split(/\n(?=\S)/)) {
    const unix = /^u_str\s+\S+\s+\d+\s+(\d+)\s.*?\s(-?\d+)\s+\S+\s+(-?\d+)(?:\s|$)/.exec(row);
    // Some versions of ss print an inode past 2^31 as a negative number.
    const inode = Number(unix?.[2] ?? /\sino:(\d+)/.exec(row)?.[1]) >>> 0;
    if (!wanted.has(inode)) continue;
    if (unix) table.unix.set(inode, { unsent: Number(unix[1]), peer: Number(unix[3]) >>> 0 });
    const unread = /^(?:tcp\s+)?ESTAB\s+(\d+)/.exec(row)?.[1];
    if (unread === undefined) continue;
    // ss leaves out a field that is zero.
    const field = (name: string): number => Number(new RegExp(`\\s${name}:(\\d+)`).exec(row)?.[1] ?? 0);
    table.tcp.set(inode, {
      inode,
      unread: Number(unread),
      msSinceSend: field('lastsnd'),
      msSinceReceive: field('lastrcv'),
      bytesReceived: field('bytes_received'),
      answers: Math.min(field('data_segs_in'), field('data_segs_out')),
    });
  }
  return table;
}

/** The kernel's view of these sockets, or why it cannot be had. */
export function readSockets(inodes: number[]): SocketTable | string {
  if (inodes.length === 0) return parseSockets('', new Set());
  try {
    const output = execFileSync('ss', ['-txineH'], {
      encoding: 'latin1',
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: 4000,
      killSignal: 'SIGKILL',
      maxBuffer: 256 * 2 ** 20,
      // Red Hat keeps ss in sbin, which a user's PATH may lack.
      env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    });
    return parseSockets(output, new Set(inodes));
  } catch (error) {
    return errorCode(error) === 'ENOENT'
      ? 'ss is not installed (package iproute2)'
      : `ss failed: ${describeError(error)}`;
  }
}
