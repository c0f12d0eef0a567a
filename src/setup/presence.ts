import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Account } from './account.ts';
import { Manager, type Properties, type Scope } from './manager.ts';
import { isOurUnit } from './unit-files.ts';
import { SERVICE, TIMER } from './units.ts';

/** What one systemd has under the name mcp-watchdog. */
export interface Presence {
  manager: Manager;
  timer: Properties;
  service: Properties;
  /** It is there, and for this user. */
  exists: boolean;
  /** It runs now, or will after a boot. */
  isOn: boolean;
  isOurs: boolean;
  /** The other user whose sessions it watches. */
  takenBy?: string;
}

/** systemctl quotes an assignment that has special characters, as for a shell. */
export function variableOf({ Environment = '' }: Properties, name: string): string | undefined {
  return Environment.match(/"(?:\\.|[^"\\])*"|\S+/g)
    ?.map((word) => (word.startsWith('"') ? word.slice(1, -1).replace(/\\(.)/g, '$1') : word))
    .find((word) => word.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}

async function presenceIn(manager: Manager): Promise<Presence> {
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

export async function hasSystemd({ user, system }: Record<Scope, Presence>): Promise<boolean> {
  return (await system.manager.isRunning()) || user.manager.isRunning();
}

export async function findPresence(account: Account): Promise<Record<Scope, Presence>> {
  const [user, system] = await Promise.all([
    presenceIn(new Manager('user', account)),
    presenceIn(new Manager('system', account)),
  ]);
  return { user, system };
}
