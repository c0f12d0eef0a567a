import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { BOT_SESSION, botFolder } from '../config/bot-session.ts';
import { claudeDirOf } from '../config/channel.ts';
import { loadValidSettings, type Settings } from '../config/settings.ts';
import { describeError, UserError } from '../system/errors.ts';
import { listFolder, readText } from '../system/files.ts';
import { GUARD_CREDENTIALS } from '../watchdog/act/report/guard.ts';
import { type Account, adoptAccount, asAccount, isRoot } from './account.ts';
import type { Changes } from './changes.ts';
import { uninstallHooks } from './hooks.ts';
import { removeCopy } from './package-copy.ts';
import { findPresence } from './presence.ts';
import { BOT_TABLE, writeConfig } from './save-settings.ts';
import { withSudo } from './sudo.ts';
import { removeTable } from './toml-edit.ts';
import { removeUnits } from './unit-files.ts';

async function tidySettings(account: Account, settings: Settings, changes: Changes): Promise<void> {
  const { configFile, state_dir } = settings;
  if (settings.sessions?.[BOT_SESSION]?.dir === botFolder(settings)) {
    await changes.make(`remove [sessions.bot] from ${configFile}`, () =>
      asAccount(account, () => writeConfig(configFile, removeTable(readText(configFile) ?? '', BOT_TABLE))),
    );
  }
  const guardFiles = listFolder(state_dir).filter((name) => name === GUARD_CREDENTIALS || name.startsWith('guard-'));
  for (const file of guardFiles.map((name) => join(state_dir, name))) {
    await changes.make(`remove ${file}`, () => asAccount(account, () => rmSync(file)));
  }
}

/** Sessions keep running, those that the watchdog restarted too. A broken configuration does not stop it. */
export async function uninstall(user: string | undefined, changes: Changes): Promise<void> {
  const account = await adoptAccount(user);
  const found = await findPresence(account);
  if (found.system.isOurs && !isRoot() && !changes.isDry) {
    throw new UserError(`The watchdog is installed as system units. Run: ${withSudo()}`);
  }
  const installed = Object.values(found).filter(({ isOurs }) => isOurs);
  for (const { manager } of installed) await removeUnits(manager, changes);
  if (installed.length === 0) changes.say(`No unit that install wrote for ${account.name} was found.`);
  else
    await changes.make('stop waiting for pollers to exit', () => found.user.manager.ask('stop', 'mcp-watchdog-wake-*'));

  let settings: Settings | undefined;
  try {
    settings = asAccount(account, () => loadValidSettings());
  } catch (error) {
    changes.say(`The configuration and the state folder are left alone: ${describeError(error)}`);
  }
  if (settings) await tidySettings(account, settings, changes);
  const claudeDir = settings?.claude_config_dir ?? claudeDirOf(process.env);
  for (const line of asAccount(account, () => uninstallHooks(claudeDir, { dryRun: changes.isDry }))) changes.say(line);
  await removeCopy(account, changes);

  const kept = settings ? [settings.configFile, settings.state_dir, settings.start_script].filter(existsSync) : [];
  if (kept.length > 0) changes.say(`Kept: ${kept.join(', ')}`);
  if (changes.isDry) changes.say('\nDry run: nothing was changed.');
}
