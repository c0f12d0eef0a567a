import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { SECOND } from '../../system/duration.ts';
import { log } from '../../system/log.ts';
import { formatDuration } from '../../system/time.ts';
import { countdown, until } from '../../system/wait.ts';
import { oldestPollAge } from '../../watchdog/observe/link.ts';
import { registryWatcher } from '../../watchdog/registry-watcher.ts';
import type { Tick } from '../../watchdog/tick.ts';
import { durationOption } from '../options.ts';
import { examples, logError } from '../output.ts';
import { tickOnce } from '../run-tick.ts';

const POLL_MS = 250;

/** The interval counts from just after the oldest open poll began, since that is the last proof that its link works. */
function headStart({ seen }: Tick, interval: number): number {
  return Math.max(0, Math.min(interval / 2, oldestPollAge(seen.snapshots) - SECOND));
}

async function watch(options: { interval: string }): Promise<void> {
  const interval = durationOption('--interval', options.interval);
  const armWakers = registryWatcher();
  // Settings that cannot be used at all end the command now. Later they cost only that tick.
  loadSettings();
  // As pid 1 of a container, a process that handles no signal cannot be stopped.
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(0));
  log('notice', `watching: a tick every ${formatDuration(interval)}, and whenever a session changes`);
  const tick = async () => tickOnce(loadSettings(), { timed: true, interval, armWakers });
  for (;;) {
    const timeLeft = countdown(interval);
    const last = await tick().catch(logError);
    const wait = last ? Math.min(timeLeft() - headStart(last, interval), last.dueIn()) : timeLeft();
    await until(() => last?.hasChanged(), wait, POLL_MS);
  }
}

export function define(command: Command): void {
  command
    .option('--interval <duration>', 'the longest time between ticks', '60s')
    .addHelpText('after', examples('watch', 'watch --interval 30s'))
    .action(watch);
}
