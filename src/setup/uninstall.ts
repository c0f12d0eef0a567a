import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { BOT_SESSION, isBotSession } from '../config/bot-session.ts';
import { claudeDirOf } from '../config/channel.ts';
import { lastGoodFile } from '../config/last-good.ts';
import { memoryFilesOf } from '../config/memory-files.ts';
import { findAllSessions } from '../config/sessions.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import { describeError, UserError } from '../system/errors.ts';
import { attempt, listFolder, readText } from '../system/files.ts';
import { GUARD_CREDENTIALS } from '../watchdog/act/report/guard.ts';
import { type Account, adoptAccount, asAccount, isRoot } from './account.ts';
import type { Changes } from './changes.ts';
import { uninstallHooks } from './hooks.ts';
import { findInstallations, type Installation } from './installation.ts';
import { DRY_RUN, notes, refusals } from './lexicon.ts';
import type { UnitScope } from './manager.ts';
import { removeCopy } from './package-copy.ts';
import { BOT_TABLE, writeConfig } from './save-settings.ts';
import { rerunWithSudo } from './sudo.ts';
import { removeTable } from './toml-edit.ts';
import { isOurUnit, removeUnits } from './unit-files.ts';
import { BOT, UNITS } from './units.ts';

export interface UninstallOptions {
  user?: string;
  /** Either of these limits the removal to that part. */
  hooks?: boolean;
  bot?: boolean;
}

async function stopWatchingBot(account: Account, settings: Settings, changes: Changes): Promise<void> {
  const { configFile, problem } = settings;
  if (!isBotSession({ dir: settings.sessions?.[BOT_SESSION]?.dir, settings })) return;
  if (problem) return changes.say(notes.botTableLeft(problem));
  await changes.make(`remove [sessions.bot] from ${configFile}`, () =>
    asAccount(account, () => writeConfig(configFile, removeTable(readText(configFile) ?? '', BOT_TABLE))),
  );
}

async function removeOurUnits(
  found: Record<UnitScope, Installation>,
  names: string[],
  changes: Changes,
): Promise<void> {
  const installed = Object.values(found).filter(
    ({ isOurs, manager }) => isOurs && names.some((name) => isOurUnit(manager, name)),
  );
  for (const { manager } of installed) await removeUnits(manager, changes, names);
  if (installed.length === 0) changes.say(notes.notInstalled('unit', found.user.manager.account.name));
}

/** The copies of secrets, and the files that only a running watchdog needs. */
function findWorkingFiles({ home, uid }: Account, settings: Settings | undefined): string[] {
  const inHome = [lastGoodFile(home), join(home, '.cache/mcp-watchdog')].filter(existsSync);
  if (!settings) return inHome;
  const inState = listFolder(settings.state_dir).filter(
    (name) => name === GUARD_CREDENTIALS || /^(guard-|wake)/.test(name),
  );
  const inMemory = attempt(() => findAllSessions(settings))?.flatMap(({ dir }) => memoryFilesOf(dir, uid)) ?? [];
  return [...inState.map((name) => join(settings.state_dir, name)), ...inHome, ...inMemory];
}

/** Sessions keep running, including those that the watchdog restarted. A broken configuration does not stop this. */
export async function uninstall({ user, hooks, bot }: UninstallOptions, changes: Changes): Promise<void> {
  const isAll = !hooks && !bot;
  const account = await adoptAccount(user);
  const found = await findInstallations(account);
  if ((isAll || bot) && found.system.isOurs && !isRoot() && !changes.isDry) {
    throw new UserError(refusals.needsRoot(refusals.installedAsSystem, rerunWithSudo()));
  }
  let settings: Settings | undefined;
  try {
    settings = asAccount(account, () => loadSettings());
  } catch (error) {
    changes.say(notes.settingsLeft(describeError(error)));
  }

  if (isAll || bot) {
    // First, or the tick would report the bot as dead.
    if (settings) await stopWatchingBot(account, settings, changes);
    await removeOurUnits(found, isAll ? UNITS : [BOT], changes);
  }
  if (isAll || hooks) {
    const claudeDir = settings?.claude_config_dir ?? claudeDirOf(process.env);
    const lines = asAccount(account, () => uninstallHooks(claudeDir, { dryRun: changes.isDry }));
    for (const line of lines) changes.say(line);
    if (hooks && lines.length === 0) changes.say(notes.notInstalled('hook', account.name));
  }
  if (isAll) {
    if (found.user.isOurs || found.system.isOurs) {
      await changes.make('stop the units that wake the timer', () =>
        found.user.manager.run('stop', 'mcp-watchdog-wake-*'),
      );
    }
    for (const path of asAccount(account, () => findWorkingFiles(account, settings))) {
      await changes.make(`remove ${path}`, () =>
        asAccount(account, () => rmSync(path, { recursive: true, force: true })),
      );
    }
    await removeCopy(account, changes);
    const kept = settings ? [settings.configFile, settings.state_dir, settings.start_script].filter(existsSync) : [];
    if (kept.length > 0) changes.say(notes.kept(kept));
  }
  if (changes.isDry) changes.say(DRY_RUN);
}
