import { until } from '../system/wait.ts';
import type { Changes } from './changes.ts';
import type { Installation } from './installation.ts';
import { PATH_UNIT, SERVICE, TIMER } from './units.ts';

const INTERRUPTS = ['SIGINT', 'SIGHUP', 'SIGTERM'];
const ignore = (): void => {};

/**
 * Runs `work` with no tick running. A tick would fail when the package is replaced under it, and would report the
 * restarting bot as dead. The timer is started again however `work` ends, so interrupts are ignored meanwhile.
 */
export async function holdTicks(
  { manager, isOurs, timer }: Installation,
  changes: Changes,
  work: () => Promise<void>,
): Promise<void> {
  if (changes.isDry || !isOurs || timer.ActiveState !== 'active') return work();
  for (const signal of INTERRUPTS) process.on(signal, ignore);
  try {
    await manager.runOrThrow('stop', TIMER, PATH_UNIT);
    // systemd ends a tick at 50 s.
    await until(async () => (await manager.show(SERVICE)).ActiveState !== 'activating', 55_000, 200);
    await work();
  } finally {
    await manager.run('start', TIMER);
    for (const signal of INTERRUPTS) process.off(signal, ignore);
  }
}
