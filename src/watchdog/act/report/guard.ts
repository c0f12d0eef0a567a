import { lstatSync, renameSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { MINUTE } from '../../../system/duration.ts';
import { attempt, listFolder, writeIfChanged } from '../../../system/files.ts';
import { isWatchdogService } from '../../../system/systemd.ts';
import { topicParams } from '../../../telegram/text.ts';
import { post } from '../../incident/outbox.ts';
import { WATCHDOG } from '../../model/state.ts';
import { SPARE_DIR } from '../../store/state-file.ts';
import type { Context } from '../context.ts';
import { routeFor } from '../notify/routes.ts';
import { watchdogBack } from './lexicon.ts';

// The other half is systemd/mcp-watchdog-guard.service, which has only sh and curl. It sends with this file, then
// leaves guard-alerted-<cause>, which it touches on each later failure. All markers are empty, for a full disk.
export const GUARD_CREDENTIALS = 'guard.curlrc';

const FLAPPING = { returns: 2, within: 30 * MINUTE, calm: 10 * MINUTE };

export function refreshGuardCredentials({ settings, sessions, store }: Context): void {
  const route = routeFor(WATCHDOG, settings, sessions, store.state);
  const doubted = sessions.filter(({ name }) => store.state.memory.sessions[name]?.doubted).map(({ token }) => token);
  const token = route?.tokens.find((each) => !doubted.includes(each)) ?? route?.tokens[0];
  if (!route || !token) return;
  const fields = Object.entries({ chat_id: route.chatId, ...topicParams(route.topicId) });
  const options = [
    ['url', `${settings.telegram_api}/bot${token}/sendMessage`],
    ...fields.map(([name, value]) => ['data-urlencode', `${name}=${value}`]),
    // As for the tick, the proxy is for HTTPS.
    ['proxy', /^https/i.test(settings.telegram_api) && settings.proxy],
    ['noproxy', settings.no_proxy],
  ];
  const lines = options.flatMap(([name, value]) => (value ? `${name} = ${JSON.stringify(value)}\n` : []));
  writeIfChanged(join(store.dir, GUARD_CREDENTIALS), `# mcp-watchdog guard credentials, format 1\n${lines.join('')}`);
}

/** Re-arms the guard, and says whether it had alerted. A cause that keeps coming back must first stay away a while. */
export function rearmGuard(folder: string, wall: number): boolean {
  const markers = listFolder(folder).flatMap((name) => {
    const [, kind, cause] = /^guard-(alerted|back)-([a-z]+)/.exec(name) ?? [];
    const stats = kind ? lstatSync(join(folder, name)) : undefined;
    if (!stats || stats.uid !== process.getuid?.()) return [];
    return { path: join(folder, name), kind, cause, age: Math.abs(wall - stats.mtimeMs) };
  });
  const returns = markers.filter(({ kind }) => kind === 'back');
  const alerts = markers.filter(({ kind }) => kind === 'alerted');
  const isFlapping = alerts.some(
    ({ cause, age }) =>
      age < FLAPPING.calm && returns.filter((each) => each.cause === cause).length >= FLAPPING.returns,
  );
  if (isFlapping) return false;
  for (const { path, age } of returns) if (age > FLAPPING.within) rmSync(path);
  for (const { path, cause } of alerts) renameSync(path, join(folder, `guard-back-${cause}-${wall}`));
  return alerts.length > 0;
}

/** Follows the guard's alert with word that the watchdog runs again. A tick run by hand is no proof of that. */
export function announceReturn({ store }: Context): void {
  if (!isWatchdogService()) return;
  const folders = [store.dir, SPARE_DIR];
  if (folders.filter((folder) => attempt(() => rearmGuard(folder, store.clock.wall))).length === 0) return;
  post(store.state, { subject: WATCHDOG, kind: 'recovery', text: watchdogBack(hostname()) });
  store.save();
}
