import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Account } from './account.ts';
import { Manager, type Properties, type UnitScope } from './manager.ts';
import { isOurUnit } from './unit-files.ts';
import { SERVICE, TIMER } from './units.ts';

/** The units named mcp-watchdog in one systemd, whether install or the user wrote them. */
export interface Installation {
  manager: Manager;
  timer: Properties;
  service: Properties;
  /** The units are there, and are not another user's. */
  exists: boolean;
  /** The timer runs now, or will after a boot. */
  isOn: boolean;
  /** install wrote them. */
  isOurs: boolean;
  /** The other user whose sessions it watches. */
  takenBy?: string;
}

async function installationIn(manager: Manager): Promise<Installation> {
  const { scope, account, unitDir } = manager;
  const [timer, service] = await Promise.all([manager.show(TIMER), manager.show(SERVICE)]);
  const isOurs = isOurUnit(manager, SERVICE) || isOurUnit(manager, TIMER);
  // A hand-written unit that names no user may watch anybody's sessions.
  const isAnothers = scope === 'system' && service.User && ![account.name, String(account.uid)].includes(service.User);
  if (isAnothers && (isOurs || service.User !== 'root')) {
    return { manager, timer, service, exists: false, isOn: false, isOurs: false, takenBy: service.User };
  }
  const isEnabled = timer.UnitFileState === 'enabled' || existsSync(join(unitDir, 'timers.target.wants', TIMER));
  const isOn = isEnabled || timer.ActiveState === 'active';
  return { manager, timer, service, exists: isOurs || isOn || timer.LoadState === 'loaded', isOn, isOurs };
}

export async function hasSystemd({ user, system }: Record<UnitScope, Installation>): Promise<boolean> {
  return (await system.manager.isRunning()) || user.manager.isRunning();
}

export async function findInstallations(account: Account): Promise<Record<UnitScope, Installation>> {
  const [user, system] = await Promise.all([
    installationIn(new Manager('user', account)),
    installationIn(new Manager('system', account)),
  ]);
  return { user, system };
}
