import { join } from 'node:path';
import { findAlive } from '../../../system/process.ts';
import { shellQuote } from '../../../system/quote.ts';
import { hasUserManager, isTransientLoaded, runTransient } from '../../../system/systemd.ts';
import type { Context } from '../context.ts';

/** The path unit watches this file in the state folder, as it does each bot.pid. */
export const WAKE_FILE = 'wake';

/** What the path unit watches. */
export function watchedFiles(stateDir: string, sessions: { dir: string }[]): string[] {
  return [...sessions.map(({ dir }) => join(dir, 'bot.pid')), join(stateDir, WAKE_FILE)];
}

/**
 * pidwait fails where it is missing or bot.pid has gone; tail then does the same, a little later.
 * The script has no "$" or ";", which systemd 252 garbles in a transient unit when it reloads.
 */
function waitThenTouch(pid: number, pidFile: string, wakeFile: string): string[] {
  const wait = `pidwait -F ${shellQuote(pidFile)} 2>/dev/null || tail --pid=${pid} -s 0.5 -f /dev/null`;
  return ['/bin/sh', '-c', `${wait} && : >${shellQuote(wakeFile)}`];
}

/** kill -9 changes no file, so each poller gets a tiny transient unit that waits for its exit and then touches one. */
export async function armWakers({ sessions, store, timeLeft }: Context): Promise<void> {
  if (!hasUserManager()) return;
  for (const { name, dir } of sessions) {
    const poller = store.state.memory.sessions[name]?.poller;
    if (!poller || timeLeft() < 3000 || !findAlive(poller)) continue;
    const unit = `mcp-watchdog-wake-${poller.pid}-${poller.start}`;
    if (isTransientLoaded(unit)) continue;
    const command = waitThenTouch(poller.pid, join(dir, 'bot.pid'), join(store.dir, WAKE_FILE));
    const options = ['--description=mcp-watchdog waits for a poller to exit', '--property=LogLevelMax=notice'];
    const { ok, stderr } = await runTransient(unit, options, command, 2000);
    if (!ok) throw new Error(stderr.replaceAll(unit, 'the unit'));
  }
}
