import { execFileSync } from 'node:child_process';
import { describeError, errorCode } from './errors.ts';
import { failure, type Result } from './result.ts';

export interface TcpSocket {
  inode: number;
  unread: number;
  msSinceSend: number;
  msSinceReceive: number;
  bytesReceived: number;
  /** At most this many requests were answered. */
  answers: number;
  /** Data segments sent, minus those received. */
  surplusSent: number;
  /** The shortest round trip to the other end. */
  roundTripMs: number;
}

export interface UnixSocket {
  /** Bytes that the other end has not read. */
  unsent: number;
  /** The inode of the other end, or 0. */
  peer: number;
  /** The other end has been closed. */
  isAbandoned: boolean;
}

/** Established TCP sockets, and the unix sockets that the kernel gives details of. */
export interface SocketTable {
  tcp: Map<number, TcpSocket>;
  unix: Map<number, UnixSocket>;
}

/** The arrow at the end says which directions are open. Without UNIX_DIAG it is missing, and queue and peer are always 0. */
const UNIX_ROW = /^u_str\s+\S+\s+\d+\s+(\d+)\s.*?\s(-?\d+)\s+\S+\s+(-?\d+)\s+([<-]-[>-])/;

/** Some versions of ss print an inode past 2^31 as a negative number. */
const toInode = (text: string | undefined): number => Number(text) >>> 0;

/** Reads `ss -txineH`, keeping only the wanted inodes. A socket's details follow on an indented line. */
export function parseSockets(output: string, wanted: Set<number>): Result<SocketTable> {
  const table: SocketTable = { tcp: new Map(), unix: new Map() };
  for (const row of output.split(/\n(?=\S)/)) {
    const [, unsent, unixInode, peer, directions] = UNIX_ROW.exec(row) ?? [];
    const inode = toInode(unixInode ?? /\sino:(\d+)/.exec(row)?.[1]);
    if (!wanted.has(inode)) continue;
    if (unixInode) {
      const isAbandoned = peer === '0' && directions === '---';
      table.unix.set(inode, { unsent: Number(unsent), peer: toInode(peer), isAbandoned });
    }
    const unread = /^(?:tcp\s+)?ESTAB\s+(\d+)/.exec(row)?.[1];
    if (unread === undefined) continue;
    if (!/\s(data_)?segs_(in|out):/.test(row))
      return failure('the kernel gives ss no details of TCP sockets (INET_DIAG)');
    // ss leaves out a field that is zero.
    const field = (name: string): number => Number(new RegExp(`\\s${name}:(\\d+)`).exec(row)?.[1] ?? 0);
    const [sent, received] = [field('data_segs_out'), field('data_segs_in')];
    table.tcp.set(inode, {
      inode,
      unread: Number(unread),
      msSinceSend: field('lastsnd'),
      msSinceReceive: field('lastrcv'),
      bytesReceived: field('bytes_received'),
      answers: Math.min(sent, received),
      surplusSent: sent - received,
      roundTripMs: field('minrtt'),
    });
  }
  return { ok: true, ...table };
}

/** The kernel's view of these sockets, or why it cannot be had. */
export function readSockets(inodes: number[]): Result<SocketTable> {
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
    return failure(
      errorCode(error) === 'ENOENT' ? 'ss is not installed (package iproute2)' : `ss failed: ${describeError(error)}`,
    );
  }
}
