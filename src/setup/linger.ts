import { existsSync } from 'node:fs';
import { isatty } from 'node:tty';
import { shellQuote } from '../system/quote.ts';
import { run } from '../system/run.ts';
import { until } from '../system/wait.ts';
import type { Account } from './account.ts';
import type { Changes } from './changes.ts';
import type { Manager } from './manager.ts';

export const lingers = ({ name }: Account): boolean => existsSync(`/var/lib/systemd/linger/${name}`);
export const lingerFix = ({ name }: Account): string => `sudo loginctl enable-linger ${shellQuote(name)}`;

/** Keeps the user's systemd running with nobody logged in. Returns whether the user lingers afterwards. */
export async function ensureLinger(userManager: Manager, changes: Changes): Promise<boolean> {
  const { account } = userManager;
  if (lingers(account)) return true;
  let isEnabled = changes.isDry;
  await changes.make(`let ${account.name} linger, so that their systemd runs when they are logged out`, async () => {
    const args = ['enable-linger', ...(isatty(0) ? [] : ['--no-ask-password']), '--', account.name];
    isEnabled = (await run('loginctl', args, { stdin: 'inherit', timeout: 120_000 })).ok;
    if (isEnabled) await until(() => userManager.isRunning(), 15_000, 200);
  });
  return isEnabled;
}
