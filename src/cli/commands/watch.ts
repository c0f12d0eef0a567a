import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { log } from '../../system/log.ts';
import { formatDuration } from '../../system/time.ts';
import { countdown } from '../../system/wait.ts';
import { waitForChange } from '../../watchdog/recheck.ts';
import { durationOption } from '../options.ts';
import { examples, logError } from '../output.ts';
import { tickOnce } from '../run-tick.ts';

async function watch(options: { interval: string }): Promise<void> {
  const interval = durationOption('--interval', options.interval);
  let settings = loadSettings();
  // As pid 1 of a container, a process that handles no signal cannot be stopped.
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(0));
  log('notice', `watching: a tick every ${formatDuration(interval)}, and whenever a poller changes`);
  for (;;) {
    const timeLeft = countdown(interval);
    const tick = await tickOnce(settings, true).catch(logError);
    await (tick ? waitForChange(tick, timeLeft(), 500) : sleep(Math.max(0, timeLeft())));
    try {
      settings = loadSettings();
    } catch (error) {
      logError(error); // A slip while editing the file must not end the watch: the last good settings stay.
    }
  }
}

export function define(command: Command): void {
  command
    .option('--interval <duration>', 'time between ticks', '60s')
    .addHelpText('after', examples('watch', 'watch --interval 30s'))
    .action(watch);
}
