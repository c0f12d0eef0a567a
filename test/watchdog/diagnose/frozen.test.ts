import { expect, test } from 'vitest';
import { PROCESS_RULES } from '../../../src/watchdog/diagnose/process-rules.ts';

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
