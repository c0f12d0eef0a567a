import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readClock } from '../../../src/system/clock.ts';
import { readProcess, socketInode } from '../../../src/system/process.ts';
import { parseSockets } from '../../../src/system/sockets.ts';
import { startedAt } from '../../../src/watchdog/observe/clock.ts';
import { pageBytesFrom, readHostMemory } from '../../../src/watchdog/observe/host-memory.ts';
import { withDeadStdin } from '../../../src/watchdog/observe/strays.ts';

async function startSleeper() {
  const child = spawn('sleep', ['30']);
  onTestFinished(() => void child.kill());
  await once(child, 'spawn');
  return child;
}

describe('ss', () => {
  const rows = [
    'u_str ESTAB 0      213760 * 501 * 502 <->',
    'u_str ESTAB 0      0      /run/a b 7.sock 503 * 0 --- ino:600 dev:0/24',
    'tcp   ESTAB 177    0      [::1]:4000 [::1]:443 timer:(keepalive,4ms,0) uid:1000 ino:600 sk:1 <->\n\t ts sack rtt:90/2 bytes_received:447 segs_in:9 data_segs_out:3 data_segs_in:2 lastrcv:25488 lastack:1 minrtt:80.5',
    'tcp   CLOSE-WAIT 0 0      127.0.0.1:1 127.0.0.1:2 ino:601 sk:2\n\t ts lastsnd:4',
  ];
  const wanted = new Set([501, 503, 600, 601]);
  const tcp = { inode: 600, unread: 177, msSinceSend: 0, msSinceReceive: 25488, bytesReceived: 447, answers: 2 };

  test.each([[rows], [rows.toReversed()]])('rows are read in any order, among other lines (%#)', (lines) => {
    expect(parseSockets(lines.join('\nRTNETLINK answers: Invalid argument\n'), wanted)).toEqual({
      ok: true,
      unix: new Map([
        [501, { unsent: 213760, peer: 502, isAbandoned: false }],
        [503, { unsent: 0, peer: 0, isAbandoned: true }],
      ]),
      tcp: new Map([[600, { ...tcp, surplusSent: 1, roundTripMs: 80 }]]),
    });
  });

  test('a TCP socket without details is no evidence', () => {
    const row = 'tcp ESTAB 0 0 127.0.0.1:1 127.0.0.1:2 ino:600 sk:1 rto:0.2 cwnd:10';
    expect(parseSockets(row, wanted)).toEqual({ ok: false, reason: expect.stringContaining('no details') });
  });

  test('a live stdin is not taken for dead, with or without UNIX_DIAG', async () => {
    const child = await startSleeper();
    const sleeper = readProcess(child.pid);
    expect(withDeadStdin([sleeper])).toEqual([]);
    // This makes ss read /proc/net/unix, as it does on a kernel without UNIX_DIAG.
    const env = { PATH: `${process.env.PATH}:/usr/sbin`, PROC_ROOT: '/proc' };
    const output = execFileSync('ss', ['-txineH'], { env, encoding: 'utf8' });
    const inode = socketInode(child.pid, 0);
    expect([output.includes(` ${inode} `), parseSockets(output, new Set([inode])).unix.size]).toEqual([true, 0]);
    await once(child.stdin.destroy(), 'close');
    expect(withDeadStdin([sleeper])).toEqual([sleeper]);
  });
});

test('a process’s start is right also where lxcfs has shortened the uptime', async () => {
  const before = Date.now();
  const sleeper = readProcess((await startSleeper()).pid);
  const clock = readClock();
  for (const uptime of [clock.uptime, 500]) {
    expect(startedAt(sleeper, { ...clock, uptime })).toBeGreaterThan(before - 1000);
    expect(startedAt(sleeper, { ...clock, uptime })).toBeLessThan(clock.now + 1000);
  }
});

describe('memory', () => {
  test.each([
    [9, false, true],
    [12, false, false],
    [12, true, true],
    [16, true, false],
  ])('%i%% available, low before: %s', (percent, wasLow, isLow) => {
    expect(readHostMemory(wasLow, `MemTotal: 100 kB\nMemFree: 1 kB\nMemAvailable: ${percent} kB\n`).isLow).toBe(isLow);
  });

  test('the page size is the kernel’s', () => {
    expect(readHostMemory(false).pageBytes).toBe(Number(execFileSync('getconf', ['PAGESIZE'], { encoding: 'utf8' })));
    expect(pageBytesFrom('1000 300 20', 'VmSize:\t   16400 kB\n')).toBe(16_384);
  });
});
