import { UserError } from '../system/errors.ts';
import { isRoot } from './account.ts';
import type { Changes } from './changes.ts';
import type { Installation } from './installation.ts';
import { refusals } from './lexicon.ts';
import type { UnitScope } from './manager.ts';
import { saveSecrets } from './save-settings.ts';
import { rerunWithSudo } from './sudo.ts';
import { removeUnits } from './unit-files.ts';
import { SERVICE, TIMER } from './units.ts';

/** A system timer that is already there keeps its scope. Throws with the sudo command where that needs root. */
export function chooseScope(system: Installation, wantsSystem: boolean, changes: Changes): UnitScope {
  if (wantsSystem && system.takenBy) throw new UserError(refusals.takenTimer(TIMER, system.takenBy));
  const scope = wantsSystem || system.isOn || system.isOurs ? 'system' : 'user';
  if (scope === 'user' || isRoot() || changes.isDry) return scope;
  for (const line of saveSecrets(process.env)) changes.say(line);
  if (wantsSystem || system.isOurs) {
    const why = wantsSystem ? refusals.systemOption : refusals.installedAsSystem;
    throw new UserError(refusals.needsRoot(why, rerunWithSudo()));
  }
  const disable = system.manager.commandLine('disable --now', TIMER);
  throw new UserError(refusals.ownSystemTimer(TIMER, rerunWithSudo(), disable));
}

/** Two timers would alert and restart twice. */
export async function stopOtherScope({ manager, isOurs, isOn }: Installation, changes: Changes): Promise<void> {
  if (isOurs) await removeUnits(manager, changes);
  if (isOurs || !isOn) return;
  await changes.make(`stop and disable the ${manager.scope}'s own ${TIMER}`, async () => {
    await manager.runOrThrow('disable', '--now', TIMER);
    await manager.run('stop', SERVICE);
  });
}
