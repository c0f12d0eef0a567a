import { existsSync, type FSWatcher, watch } from 'node:fs';
import { MINUTE } from '../system/duration.ts';
import { run } from '../system/run.ts';
import { type TurnFilter, turnFilters, type WakePlan } from './act/report/waker.ts';

/** Does for `watch` what a path unit does under systemd: runs the turn filter when Claude's registry changes. */
export function registryWatcher(): (plan: WakePlan) => void {
  const running = new Set<string>();
  let watchers: FSWatcher[] = [];

  async function runFilter({ id, command: [file, ...args] }: TurnFilter): Promise<void> {
    if (running.has(id)) return;
    running.add(id);
    // The filter goes on for as long as the registry keeps changing, and the next change starts it again.
    await run(file, args, { stdio: 'ignore', timeout: 60 * MINUTE });
    running.delete(id);
  }

  // Every tick renews the watchers, because one stays deaf after its folder has been replaced.
  return ({ stateDir, snapshots }) => {
    const previous = watchers;
    watchers = turnFilters(stateDir, snapshots)
      .filter(({ folder }) => existsSync(folder))
      .map((filter) => watch(filter.folder, () => void runFilter(filter)).on('error', () => {}));
    for (const watcher of previous) watcher.close();
  };
}
