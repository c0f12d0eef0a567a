import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from '../../config/channel.ts';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { commandLine, sudoCommandLine } from '../../system/command-line.ts';
import { attempt, readText } from '../../system/files.ts';
import { entryFile, packageRoot } from '../../system/package.ts';
import { shellQuote } from '../../system/quote.ts';
import { GUARD_CREDENTIALS } from '../../watchdog/act/report/guard.ts';
import { watchedFiles } from '../../watchdog/act/report/waker.ts';
import type { Installation } from '../installation.ts';
import { lingerFix, lingers } from '../linger.ts';
import type { Properties, UnitScope } from '../manager.ts';
import { copyDir } from '../package-copy.ts';
import { unitVariables } from '../unit-variables.ts';
import { BOT, EXTRA_CA, GUARD, PATH_UNIT, SERVICE, TIMER } from '../units.ts';
import { advice, type Check, orOk, problem } from './check.ts';
import { checkGuardTrust } from './guard.ts';
import { inOrder, units as say } from './lexicon.ts';

interface Watched {
  settings: Settings;
  sessions: Session[];
}

/** systemctl joins the arguments with spaces, so the script's path is everything between the program and our command. */
function filesRunBy({ ExecStart = '' }: Properties): string[] {
  const [, program = '', argv = ''] = /path=(.*?) ; argv\[\]=(.*?) ; /.exec(ExecStart) ?? [];
  const script = argv.slice(program.length + 1).replace(/ (tick|bot)( --\S+)*$/, '');
  return [program, script.replaceAll('$$', '$')].filter((file) => file.startsWith('/'));
}

async function checkRunning({ manager, timer, service }: Installation, reinstall: string): Promise<Check[]> {
  const [path, guard, bot] = await Promise.all([manager.show(PATH_UNIT), manager.show(GUARD), manager.show(BOT)]);
  const units = Object.entries({
    [TIMER]: timer,
    [SERVICE]: service,
    [PATH_UNIT]: path,
    [GUARD]: guard,
    ...(bot.LoadState !== 'not-found' && { [BOT]: bot }),
  });
  const unloaded = units.filter(([, unit]) => unit.LoadState !== 'loaded').map(([name]) => name);
  if (unloaded.length > 0) return [problem({ text: say.notLoaded(unloaded.join(', ')), fix: reinstall })];
  const gone = [...new Set(units.flatMap(([, unit]) => filesRunBy(unit)))].filter((file) => !existsSync(file));
  if (gone.length > 0) return [problem({ text: say.filesGone(gone), fix: reinstall })];
  return orOk(inOrder.units(manager.scope), [
    ...units.map(([name, unit]) => {
      if ([TIMER, BOT].includes(name) && unit.UnitFileState !== 'enabled') {
        return problem({ text: say.notEnabled(name), fix: manager.commandLine('enable --now', name) });
      }
      const isStopped = [TIMER, PATH_UNIT, BOT].includes(name) && unit.ActiveState !== 'active';
      return isStopped && problem({ text: say.notRunning(name), fix: manager.commandLine('restart', name) });
    }),
    service.Result !== 'success' && problem(say.failed(SERVICE, service.Result)),
    !service.OnFailure?.includes(GUARD) && problem({ text: say.noGuard(SERVICE), fix: reinstall }),
  ]);
}

/** Sessions, settings and the package can change after the units were written. */
async function checkUpToDate(
  { manager, service, isOurs }: Installation,
  { settings, sessions }: Watched,
  reinstall: string,
): Promise<Check[]> {
  const { Paths = '' } = await manager.show(PATH_UNIT);
  const lacking = watchedFiles(settings.state_dir, sessions).filter(
    (file) => !Paths.split('\n').includes(`${file} (PathChanged)`),
  );
  const { WATCHDOG_CONFIG: theirs, [EXTRA_CA]: extraCa } = unitVariables(service);
  const [installed, own] = [copyDir(manager.account), packageRoot].map((dir) =>
    attempt(() => JSON.parse(readText(join(dir, 'package.json')) ?? '').version),
  );
  // The command on the PATH may be the older copy.
  const upgrade = manager.scope === 'system' ? reinstall : `${shellQuote(entryFile)} install`;
  return orOk(inOrder.guard, [
    lacking.length > 0 && advice({ text: say.notWatching(PATH_UNIT, lacking), fix: reinstall }),
    theirs &&
      realPath(theirs) !== realPath(settings.configFile) &&
      problem(say.otherConfig(theirs, settings.configFile, reinstall)),
    isOurs && installed && installed !== own && advice({ text: say.otherVersion(installed, own), fix: upgrade }),
    ...(await checkGuardTrust(settings, extraCa)),
    !existsSync(join(settings.state_dir, GUARD_CREDENTIALS)) &&
      problem({ text: say.noCredentials(GUARD_CREDENTIALS), fix: manager.commandLine('start', SERVICE) }),
  ]);
}

export async function checkUnits(
  { user, system }: Record<UnitScope, Installation>,
  watched?: Watched,
): Promise<Check[]> {
  const { account } = user.manager;
  const candidates = [system, user].filter(({ exists }) => exists);
  const present =
    candidates.find(({ isOn, isOurs }) => isOn && isOurs) ?? candidates.find(({ isOn }) => isOn) ?? candidates.at(-1);
  if (!present) return [problem({ text: say.notInstalled(TIMER), fix: commandLine('install') })];
  if (!present.timer.LoadState) return [problem({ text: say.noUserManager(account.name), fix: lingerFix(account) })];
  const [other, reinstall, lingerLevel] =
    present === system ? [user, sudoCommandLine(['install']), advice] : [system, commandLine('install'), problem];
  return [
    other.isOn &&
      problem({ text: say.inBothScopes(account.name, TIMER), fix: other.manager.commandLine('disable --now', TIMER) }),
    ...(await checkRunning(present, reinstall)),
    ...(watched ? await checkUpToDate(present, watched, reinstall) : []),
    !lingers(account) && lingerLevel({ text: say.noLinger(account.name), fix: lingerFix(account) }),
  ].flatMap((check) => check || []);
}
