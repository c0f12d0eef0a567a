import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { readProcess, socketInode } from '../../../src/system/process.ts';
import { PROCESS_RULES } from '../../../src/watchdog/diagnose/process-rules.ts';
import { observeLink } from '../../../src/watchdog/observe/link.ts';

test.each([
  [2000, { state: 'STARTING' }],
  [60_000, { detail: expect.stringContaining('does not read the messages') }],
])(
  'unread output of a poller aged %i ms is judged by that age, also where lxcfs shortens the uptime',
  (age, verdict) => {
    const clock = { now: 1e9, uptime: 300_000 };
    const poller = { pid: 2, start: 8_640_000, link: { outputUnread: true, pollerStartedAt: clock.now - age } };
    const seen = { clock, poller, claude: { pid: 1, state: 'S' }, session: { name: 'cc' } };
    expect(PROCESS_RULES.CLAUDE_FROZEN(seen)).toMatchObject(verdict);
  },
);

test('output that was on its way at the first reading, and has been read since, is not unread', () => {
  const child = spawn('sleep', ['60']);
  onTestFinished(() => void child.kill());
  const output = socketInode(child.pid, 1);
  const sockets = { ok: true, tcp: new Map(), unix: new Map([[output, { unsent: 768, peer: 1, isAbandoned: false }]]) };
  const poller = { poller: readProcess(child.pid), isNew: true, isOfficial: true, inodes: [output], sockets };
  expect(observeLink(poller, {}, { now: 1e9, uptime: 1e9 }).link.outputUnread).toBe(false);
});
