import { chmodSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { keepLastGood } from '../config/last-good.ts';
import { loadValidSettings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { packageRoot } from '../system/package.ts';
import { findUnwatched } from '../watchdog/observe/unwatched.ts';
import { type Account, adoptAccount, asAccount, runAs } from './account.ts';
import { type CarryOver, carryOver } from './carry-over.ts';
import type { Changes } from './changes.ts';
import { holdTicks } from './hold-ticks.ts';
import { checkHooks, installHooks } from './hooks.ts';
import { findInstallations, hasSystemd, type Installation } from './installation.ts';
import { DRY_RUN, notes, refusals } from './lexicon.ts';
import { ensureLinger, lingerFix } from './linger.ts';
import type { Manager } from './manager.ts';
import { findHandWrittenHooks } from './other-hooks.ts';
import { copiedEntry, copyPackage, pathAdvice } from './package-copy.ts';
import { linkFromUsualPlaces, type PlannedConfig, planSettings, writeConfig } from './save-settings.ts';
import { chooseScope, stopOtherScope } from './scope.ts';
import { lastingNode } from './search-path.ts';
import { writeStartScripts } from './start-scripts.ts';
import { rerunWithSudo } from './sudo.ts';
import { describeWatch } from './summary.ts';
import { isOurUnit, writeUnits } from './unit-files.ts';
import { unitVariables, type Variables } from './unit-variables.ts';
import { BOT, EXTRA_CA, PATH_UNIT, renderUnits, TIMER } from './units.ts';
import { verifyBot, verifyTick } from './verify.ts';

export interface InstallOptions {
  action?: string;
  system?: boolean;
  user?: string;
  hooks?: boolean;
  bot?: boolean;
}

async function saveConfig(
  account: Account,
  { settings, toml, changed }: PlannedConfig,
  changes: Changes,
): Promise<void> {
  const { configFile, state_dir } = settings;
  await changes.make(changed.length > 0 ? `save ${changed.join(', ')} in ${configFile}` : `keep ${configFile}`, () =>
    asAccount(account, () => {
      mkdirSync(state_dir, { recursive: true, mode: 0o700 });
      chmodSync(state_dir, 0o700);
      writeConfig(configFile, toml);
      keepLastGood(settings);
      for (const other of linkFromUsualPlaces(configFile)) changes.say(notes.otherConfig(other));
    }),
  );
}

async function start(manager: Manager, { settings }: PlannedConfig, hasBot: boolean, changes: Changes): Promise<void> {
  await changes.make('reload systemd', () => manager.runOrThrow('daemon-reload'));
  try {
    // The bot comes first, since the timer may tick at once and would find it dead.
    if (hasBot) await changes.make(`enable and start ${BOT}`, () => verifyBot(manager, settings));
  } finally {
    // The sessions are watched even when the bot fails.
    await changes.make(`enable and start ${TIMER}`, async () => {
      await manager.runOrThrow('enable', TIMER);
      await manager.runOrThrow('restart', TIMER, PATH_UNIT);
    });
  }
}

const variablesOf = (installations: Installation[]): Variables =>
  Object.assign({}, ...installations.map(({ service }) => unitVariables(service)));

function describeCarryOver({ carried, outranked, unknown }: CarryOver, script: string): string[] {
  return [
    ...(carried.length > 0 ? [notes.carriedOver(carried)] : []),
    ...(outranked.length > 0 ? [notes.outranked(outranked)] : []),
    ...(unknown.length > 0 ? [notes.notCarriedOver(unknown, script)] : []),
  ];
}

/** Every check that can refuse the install comes before the first change. */
export async function install(options: InstallOptions, changes: Changes): Promise<void> {
  const account = await adoptAccount(options.user);
  const found = await findInstallations(account);
  const scope = chooseScope(found.system, options.system ?? false, changes);
  const { manager } = found[scope];
  const existing = Object.values(found).filter(({ exists }) => exists);
  const hasBot = options.bot || existing.some((each) => each.isOurs && isOurUnit(each.manager, BOT));
  const replaced = variablesOf(existing.filter((each) => !each.isOurs && (each.isOn || each === found[scope])));
  const given = {
    ...process.env,
    ...(options.action && replaced.WATCHDOG_ACTION && { WATCHDOG_ACTION: options.action }),
  };
  const inherited = asAccount(account, () => carryOver(replaced, given));
  const unwatched = await findUnwatched(
    asAccount(account, () => loadValidSettings(inherited.env)),
    { uid: account.uid },
  );
  const path = `${account.path}:${replaced.PATH ?? ''}`;
  const planned = asAccount(account, () =>
    planSettings({ env: inherited.env, path, action: options.action, hasBot, unwatched }),
  );
  const { settings, sessions } = planned;
  const command = [lastingNode(settings.path ?? ''), copiedEntry(account)] as const;
  const [node, script] = command;
  const hasHooks = options.hooks || asAccount(account, () => checkHooks(settings.claude_config_dir).installed);
  const addHooks = (dryRun: boolean): string[] =>
    hasHooks ? asAccount(account, () => installHooks(settings.claude_config_dir, [...command], { dryRun })) : [];
  addHooks(true);
  if (!(await runAs(account, [node, '--version'])).ok)
    throw new UserError(refusals.nodeNotRunnable(account.name, node));
  if (!changes.isDry && !(await hasSystemd(found))) throw new UserError(refusals.noSystemd());

  const doesLinger = await ensureLinger(found.user.manager, changes);
  const hasUserManager = changes.isDry || (await found.user.manager.isRunning());
  if (scope === 'user' && !hasUserManager) {
    throw new UserError(
      refusals.noUserManager(account.name, doesLinger ? rerunWithSudo('--system') : lingerFix(account)),
    );
  }
  // Node reads this variable before any setting, so the units hold it.
  const extraCa = process.env[EXTRA_CA] || variablesOf(existing)[EXTRA_CA];
  const units = renderUnits({
    templateDir: join(packageRoot, 'systemd'),
    user: scope === 'system' ? account.name : undefined,
    node,
    script,
    settings,
    sessions,
    hasSandbox: scope === 'user' || (doesLinger && hasUserManager),
    hasBot,
    extraCa: extraCa && resolve(extraCa),
  });

  await holdTicks(found[scope], changes, async () => {
    await writeStartScripts(account, planned, changes);
    await copyPackage(account, settings.path ?? '', changes);
    await saveConfig(account, planned, changes);
    await stopOtherScope(found[scope === 'user' ? 'system' : 'user'], changes);
    await writeUnits(manager, units, changes);
    for (const line of addHooks(changes.isDry)) changes.say(line);
    await start(manager, planned, hasBot, changes);
  });
  await changes.make('run one tick under systemd', () => verifyTick(manager, settings));

  const handWritten = hasHooks && asAccount(account, () => findHandWrittenHooks(settings, sessions));
  const report = [
    '',
    await describeWatch(account, planned, changes.isDry ? undefined : command),
    ...planned.notes,
    ...describeCarryOver(inherited, settings.start_script),
    ...(handWritten ? [`${handWritten.text} To fix: ${handWritten.fix}`] : []),
    ...(hasBot ? [] : [notes.withoutBot()]),
    ...pathAdvice(account),
    ...(changes.isDry ? [DRY_RUN] : []),
  ];
  changes.say(report.join('\n'));
  if (!doesLinger && scope === 'user') throw new UserError(refusals.noLinger(account.name, lingerFix(account)));
}
