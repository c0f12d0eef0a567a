import { join } from 'node:path';
import { findAlive } from '../observe/process.ts';
import type { Context } from './context.ts';
import { hasUserManager, isTransientLoaded, runTransient } from './systemd.ts';

/** The path unit watches this file in the state folder, as it does each bot.pid. */
export const WAKE_FILE = 'wake';

// pidwait fails where it is missing or bot.pid has changed; tail then does the same, a little later.
const WAIT_THEN_WAKE = 'pidwait -F "$1" 2>/dev/null || tail --pid="$2" -s 0.5 -f /dev/null; : >"$3"';

/** kill -9 changes no file, so each poller gets a tiny transient unit that waits for its exit and then touches one. */
export async function armWakers({ sessions, ledger, timeLeft }: Context): Promise<void> {
  if (!hasUserManager()) return;
  for (const { name, dir } of sessions) {
    const poller = ledger.state.memory.sessions[name]?.poller;
    if (!poller || timeLeft() < 3000 || !findAlive(poller)) continue;
    const unit = `mcp-watchdog-wake-${poller.pid}-${poller.start}`;
    if (isTransientLoaded(unit)) continue;
    const command = [
      '/bin/sh',
      '-c',
      WAIT_THEN_WAKE,
      'sh',
      join(dir, 'bot.pid'),
      String(poller.pid),
      join(ledger.dir, WAKE_FILE),
    ];
    const options = ['--description=mcp-watchdog waits for a poller to exit', '--property=LogLevelMax=notice'];
    const { ok, stderr } = await runTransient(unit, options, command, 2000);
    if (!ok) throw new Error(stderr.replaceAll(unit, 'the unit'));
  }
}
