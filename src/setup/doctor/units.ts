import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { attempt, readText } from '../../system/files.ts';
import { packageRoot } from '../../system/package.ts';
import { shellQuote } from '../../system/quote.ts';
import { GUARD_CREDENTIALS } from '../../watchdog/act/report/guard.ts';
import { lingerFix, lingers } from '../linger.ts';
import type { Properties, Scope } from '../manager.ts';
import { copyDir } from '../package-copy.ts';
import { type Presence, variableOf } from '../presence.ts';
import { withSudo } from '../sudo.ts';
import { BOT, EXTRA_CA, GUARD, PATH_UNIT, SERVICE, TIMER, watchedFiles } from '../units.ts';
import { type Finding, orWell } from './finding.ts';
import { checkGuardTrust } from './guard.ts';

interface Watched {
  settings: Settings;
  sessions: Session[];
}

/** systemctl joins the arguments with spaces, so a script's path is all from the program to our command. */
function filesRunBy({ ExecStart = '' }: Properties): string[] {
  const [, program = '', argv = ''] = /path=(.*?) ; argv\[\]=(.*?) ; /.exec(ExecStart) ?? [];
  const script = argv.slice(program.length + 1).replace(/ (tick|bot)( --\S+)*$/, '');
  return [program, script.replaceAll('$$', '$')].filter((file) => file.startsWith('/'));
}

async function checkState({ manager, timer, service }: Presence, reinstall: string): Promise<Finding[]> {
  const [path, guard, bot] = await Promise.all([manager.show(PATH_UNIT), manager.show(GUARD), manager.show(BOT)]);
  const hasBot = bot.LoadState !== 'not-found';
  const units = {
    [TIMER]: timer,
    [SERVICE]: service,
    [PATH_UNIT]: path,
    [GUARD]: guard,
    ...(hasBot && { [BOT]: bot }),
  };
  const problems = Object.entries(units).flatMap(([name, unit]): Finding[] => {
    if (unit.LoadState !== 'loaded') return [{ text: `${name} is not loaded (${unit.LoadState}).`, fix: reinstall }];
    const gone = filesRunBy(unit).filter((file) => !existsSync(file));
    if (gone.length > 0) return [{ text: `${name} runs ${gone.join(' and ')}, which is gone.`, fix: reinstall }];
    if ([TIMER, BOT].includes(name) && unit.UnitFileState !== 'enabled') {
      return [{ text: `${name} is not enabled.`, fix: manager.typed('enable --now', name) }];
    }
    if ([TIMER, PATH_UNIT, BOT].includes(name) && unit.ActiveState !== 'active') {
      return [{ text: `${name} is not running.`, fix: manager.typed('restart', name) }];
    }
    if (name !== SERVICE || unit.Result === 'success') return [];
    return [
      {
        text: `The last run of ${name} failed (${unit.Result}).`,
        fix: 'remove the cause that this shows: journalctl -t mcp-watchdog -n 20',
      },
    ];
  });
  return orWell(`The ${manager.scope} units are in place, and the timer runs.`, [
    ...problems,
    !service.OnFailure?.includes(GUARD) && { text: `${SERVICE} calls no guard when it fails.`, fix: reinstall },
  ]);
}

/** Units are written once, and sessions and settings move on. */
async function checkAgreement(
  { manager, service, isOurs }: Presence,
  { settings, sessions }: Watched,
  reinstall: string,
): Promise<Finding[]> {
  const { Paths = '' } = await manager.show(PATH_UNIT);
  const lacking = watchedFiles(settings, sessions).filter(
    (file) => !Paths.split('\n').includes(`${file} (PathChanged)`),
  );
  const theirs = variableOf(service, 'WATCHDOG_CONFIG');
  const [unitFile, ownFile] = [theirs, settings.configFile].map((file) => file && attempt(() => realpathSync(file)));
  const [installed, own] = [copyDir(manager.account), packageRoot].map((dir) =>
    attempt(() => JSON.parse(readText(join(dir, 'package.json')) ?? '').version),
  );
  const extraCa = variableOf(service, EXTRA_CA);
  return orWell('The units match the sessions and the settings.', [
    ...lacking.map((file) => ({
      text: `${PATH_UNIT} does not watch ${file}, so a dead poller is noticed later.`,
      fix: reinstall,
    })),
    theirs &&
      unitFile !== ownFile && {
        text: `The timer reads ${theirs}, but this command reads ${settings.configFile}.`,
        fix: `export WATCHDOG_CONFIG=${shellQuote(theirs)}, or ${reinstall}`,
      },
    isOurs &&
      installed &&
      installed !== own && { text: `The timer runs version ${installed}, and this is ${own}.`, fix: reinstall },
    ...(await checkGuardTrust(settings, extraCa)),
    !existsSync(join(settings.state_dir, GUARD_CREDENTIALS)) && {
      text: `The guard has no ${GUARD_CREDENTIALS}, so it could not say that the watchdog is down. A good tick with an owner to tell writes it.`,
      fix: manager.typed('start', SERVICE),
    },
  ]);
}

export async function checkUnits({ user, system }: Record<Scope, Presence>, watched?: Watched): Promise<Finding[]> {
  const { account } = user.manager;
  const linger = orWell(`${account.name} lingers.`, [
    !lingers(account) && {
      text: `${account.name} does not linger: their timers and restarted sessions end when they log out.`,
      fix: lingerFix(account),
    },
  ]);
  const candidates = [system, user].filter(({ exists }) => exists);
  const present =
    candidates.find(({ isOn, isOurs }) => isOn && isOurs) ?? candidates.find(({ isOn }) => isOn) ?? candidates.at(-1);
  if (!present) return [{ text: `${TIMER} is not installed.`, fix: 'mcp-watchdog install' }, ...linger];
  const reinstall = present === system ? withSudo(['install']) : 'mcp-watchdog install';
  if (!present.timer.LoadState)
    return [{ text: `The systemd of ${account.name} is not running.`, fix: lingerFix(account) }];
  const other = present === system ? user : system;
  return [
    ...(other.isOn
      ? [
          {
            text: `Both the system and ${account.name} run an ${TIMER}.`,
            fix: other.manager.typed('disable --now', TIMER),
          },
        ]
      : []),
    ...(await checkState(present, reinstall)),
    ...(watched ? await checkAgreement(present, watched, reinstall) : []),
    ...linger,
  ];
}
