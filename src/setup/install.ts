import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { packageRoot } from '../system/package.ts';
import { type Account, adoptAccount, asAccount, isRoot, runAs } from './account.ts';
import type { Changes } from './changes.ts';
import { extraCaFor } from './extra-ca.ts';
import { checkHooks, installHooks } from './hooks.ts';
import { ensureLinger, lingerFix } from './linger.ts';
import type { Manager, Scope } from './manager.ts';
import { copiedEntry, copyPackage, pathAdvice } from './package-copy.ts';
import { findPresence, hasSystemd, type Presence } from './presence.ts';
import { proveBot, proveTick } from './prove.ts';
import { linkFromUsualPlaces, type Planned, planSettings, writeConfig } from './save-settings.ts';
import { lastingNode } from './search-path.ts';
import { withSudo } from './sudo.ts';
import { describeWatch } from './summary.ts';
import { isOurUnit, removeUnits, writeUnits } from './unit-files.ts';
import { BOT, PATH_UNIT, renderUnits, SERVICE, TIMER } from './units.ts';

export interface InstallOptions {
  action?: string;
  system?: boolean;
  user?: string;
  hooks?: boolean;
  bot?: boolean;
}

/** A system timer that is already there keeps its scope. */
function chooseScope({ system }: Record<Scope, Presence>, wantsSystem: boolean, isDry: boolean): Scope {
  if (wantsSystem && system.takenBy) {
    throw new UserError(`The system's ${TIMER} watches the sessions of ${system.takenBy}. Install without --system.`);
  }
  const scope = wantsSystem || system.isOn || system.isOurs ? 'system' : 'user';
  if (scope === 'user' || isRoot() || isDry) return scope;
  if (wantsSystem) throw new UserError(`--system needs root. Run: ${withSudo()}`);
  if (system.isOurs) throw new UserError(`The watchdog is installed as system units. Run: ${withSudo()}`);
  throw new UserError(
    `The system already has an ${TIMER}, and two would alert and restart twice. Nothing was changed.\nTo replace it: ${withSudo()}\nOr first: ${system.manager.typed('disable --now', TIMER)}`,
  );
}

async function stopRival({ manager, isOurs, isOn }: Presence, changes: Changes): Promise<void> {
  if (isOurs) await removeUnits(manager, changes);
  if (isOurs || !isOn) return;
  await changes.make(`stop and disable the ${manager.scope}'s own ${TIMER}`, async () => {
    await manager.tell('disable', '--now', TIMER);
    await manager.ask('stop', SERVICE);
  });
}

async function saveFiles(
  account: Account,
  { settings, sessions, toml, changed }: Planned,
  changes: Changes,
): Promise<void> {
  const { configFile, state_dir } = settings;
  await changes.make(changed.length > 0 ? `save ${changed.join(', ')} in ${configFile}` : `keep ${configFile}`, () =>
    asAccount(account, () => {
      mkdirSync(state_dir, { recursive: true, mode: 0o700 });
      chmodSync(state_dir, 0o700);
      writeConfig(configFile, toml);
      for (const other of linkFromUsualPlaces(configFile)) {
        changes.say(`Note: the timer will not read ${other}, which a shell without the same variables does.`);
      }
    }),
  );
  // Whatever the action: alerts, `restart` and the bot's button all rely on the script.
  const restartable = [settings, ...sessions.filter(({ hasClaude }) => hasClaude).map((each) => each.settings)];
  const example = readFileSync(join(packageRoot, 'config/start-tg.sh'));
  for (const script of new Set(restartable.map(({ start_script }) => start_script))) {
    if (existsSync(script)) continue;
    await changes.make(`put a start script at ${script}`, () =>
      asAccount(account, () => {
        mkdirSync(dirname(script), { recursive: true });
        writeFileSync(script, example, { mode: 0o755 });
      }),
    );
  }
}

async function start(manager: Manager, { settings }: Planned, hasBot: boolean, changes: Changes): Promise<void> {
  await changes.make('reload systemd', () => manager.tell('daemon-reload'));
  try {
    // First, since the timer may tick at once and would find the bot dead.
    if (hasBot) await changes.make(`enable and start ${BOT}`, () => proveBot(manager, settings));
  } finally {
    // A bot that fails must leave the sessions watched.
    await changes.make(`enable and start ${TIMER}`, async () => {
      await manager.tell('enable', TIMER);
      await manager.tell('restart', TIMER, PATH_UNIT);
    });
  }
  await changes.make('run one tick under systemd', () => proveTick(manager, settings));
}

/** Whatever can be refused is refused before the first change. */
export async function install(options: InstallOptions, changes: Changes): Promise<void> {
  const account = await adoptAccount(options.user);
  const found = await findPresence(account);
  const scope = chooseScope(found, options.system ?? false, changes.isDry);
  const { manager } = found[scope];
  const hasBot = options.bot || Object.values(found).some((each) => each.isOurs && isOurUnit(each.manager, BOT));
  const planned = asAccount(account, () => planSettings(account, options.action, hasBot));
  const { settings, sessions } = planned;
  const command = [lastingNode(settings.path ?? ''), copiedEntry(account)] as const;
  const [node, script] = command;
  const hasHooks = options.hooks || asAccount(account, () => checkHooks(settings.claude_config_dir).installed);
  const addHooks = (dryRun: boolean): string[] =>
    hasHooks ? asAccount(account, () => installHooks(settings.claude_config_dir, [...command], { dryRun })) : [];
  addHooks(true);
  if (!(await runAs(account, [node, '--version'])).ok) {
    throw new UserError(`${account.name} cannot run ${node}. Run install with a Node that they can.`);
  }
  if (!changes.isDry && !(await hasSystemd(found))) {
    throw new UserError('systemd is not running here. To tick without it: mcp-watchdog watch');
  }

  const doesLinger = await ensureLinger(found.user.manager, changes);
  const hasUserManager = changes.isDry || (await found.user.manager.isRunning());
  if (scope === 'user' && !hasUserManager) {
    const fix = doesLinger ? withSudo([...process.argv.slice(2), '--system']) : lingerFix(account);
    throw new UserError(`The systemd of ${account.name} is not running, so nothing was installed. To fix: ${fix}`);
  }
  const user = scope === 'system' ? account.name : undefined;
  const hasSandbox = scope === 'user' || (doesLinger && hasUserManager);
  const units = renderUnits({
    templateDir: join(packageRoot, 'systemd'),
    user,
    node,
    script,
    settings,
    sessions,
    hasSandbox,
    hasBot,
    extraCa: extraCaFor(found),
  });

  await copyPackage(account, settings.path ?? '', changes);
  await saveFiles(account, planned, changes);
  await stopRival(found[scope === 'user' ? 'system' : 'user'], changes);
  await writeUnits(manager, units, changes);
  for (const line of addHooks(changes.isDry)) changes.say(line);
  await start(manager, planned, hasBot, changes);

  changes.say(`\n${await describeWatch(account, planned, changes.isDry ? undefined : command)}`);
  for (const { service } of Object.values(found).filter(({ exists, isOurs }) => exists && !isOurs)) {
    const names = service.Environment?.match(/\b(WATCHDOG_\w+|MCP_STALE_THRESHOLD)(?==)/g);
    if (names)
      changes.say(
        `Your own unit set ${names.join(', ')}. To keep that, run install again with the same in its environment.`,
      );
  }
  for (const line of pathAdvice(account)) changes.say(line);
  if (changes.isDry) changes.say('\nDry run: nothing was changed.');
  if (!doesLinger && scope === 'user') {
    throw new UserError(`The watchdog runs, but only until ${account.name} logs out. To fix: ${lingerFix(account)}`);
  }
}
