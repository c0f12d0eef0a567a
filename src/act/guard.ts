import { existsSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { WATCHDOG } from '../incident/state.ts';
import { post } from '../incident/step.ts';
import { watchdogBack } from '../lexicon/notices.ts';
import { writeIfChanged } from '../system/files.ts';
import { topicParams } from '../telegram/text.ts';
import type { Context } from './context.ts';
import { routeFor } from './routes.ts';

// The OnFailure= unit has only sh and curl. It sends with the first file, and leaves the second once it has.
export const GUARD_CREDENTIALS = 'guard.curlrc';
export const GUARD_MARKER = 'guard-alerted';

export function refreshGuardCredentials({ settings, sessions, ledger }: Context): void {
  const route = routeFor(WATCHDOG, settings, sessions, ledger.state);
  if (!route?.tokens[0]) return;
  const fields = Object.entries({ chat_id: route.chatId, ...topicParams(route.topicId) });
  const lines = [
    '# mcp-watchdog guard credentials, format 1',
    `url = ${JSON.stringify(`${settings.telegram_api}/bot${route.tokens[0]}/sendMessage`)}`,
    ...fields.map(([name, value]) => `data-urlencode = ${JSON.stringify(`${name}=${value}`)}`),
  ];
  writeIfChanged(join(ledger.dir, GUARD_CREDENTIALS), `${lines.join('\n')}\n`);
}

/** Follows the guard's alert with word that the watchdog runs again. */
export function announceReturn({ ledger }: Context): void {
  const marker = join(ledger.dir, GUARD_MARKER);
  if (!existsSync(marker)) return;
  post(ledger.state, { subject: WATCHDOG, text: watchdogBack(hostname()) });
  ledger.save();
  rmSync(marker);
}
