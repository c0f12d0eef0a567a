import type { Session } from '../../config/sessions.ts';
import { noSessionsFound } from '../../config/sessions.ts';
import { configFileFor, loadValidSettings, type Settings } from '../../config/settings.ts';
import { describeError } from '../../system/errors.ts';
import { formatDuration } from '../../system/time.ts';
import { readStatus, type Status } from '../../watchdog/control/status.ts';
import { watchedSessions } from '../../watchdog/look.ts';
import type { State } from '../../watchdog/model/state.ts';
import { peekState } from '../../watchdog/store/store.ts';
import { adoptAccount, become } from '../account.ts';
import { checkHooks } from '../hooks.ts';
import { findPresence, hasSystemd } from '../presence.ts';
import { withSudo } from '../sudo.ts';
import { checkEnvFile, checkTheft } from './channels.ts';
import { checkModes, checkPrograms, checkStartScripts } from './files.ts';
import { type Finding, orWell } from './finding.ts';
import { checkOwners, checkTokens } from './telegram.ts';
import { checkUnits } from './units.ts';

function checkTicks({ lastTick, undelivered }: Status, state: State, restart: string): Finding[] {
  const age = formatDuration((lastTick?.ageSeconds ?? 0) * 1000);
  return orWell(`The last tick ran ${age} ago.`, [
    !lastTick && { text: 'No tick has run yet, so nothing is being watched.', fix: restart },
    lastTick?.overdue && { text: `The last tick is overdue: it ran ${age} ago.`, fix: restart },
    undelivered > 0 &&
      Object.keys(state.errors).some((source) => source.startsWith('sending')) && {
        text: `Notices that could not be delivered: ${undelivered}.`,
        fix: 'mcp-watchdog test-alert, which says why',
      },
    ...Object.entries(state.errors)
      .filter(([source]) => source !== 'sessions' && !source.startsWith('sending'))
      .map(([source, problem]) => ({
        text: `The tick has trouble with ${source}: ${problem}`,
        fix: 'remove that cause; the next tick tries again',
      })),
  ]);
}

function checkSessions({ sessions, host }: Status, settings: Settings): Finding[] {
  if (sessions.length === 0) {
    return [
      {
        text: noSessionsFound(settings),
        fix: `set claude_config_dir, or dir under [sessions.NAME], in ${settings.configFile}`,
      },
    ];
  }
  return [...sessions, ...host.map((row) => ({ ...row, name: 'The host' }))].map(({ name, state, detail, advice }) =>
    ['HEALTHY', 'STARTING'].includes(state)
      ? { text: `${name} is ${state}.` }
      : {
          text: `${name} is ${state}. ${detail}`,
          fix:
            advice?.replace(/^To fix: /, '') ??
            'run the watchdog as the user who runs the session, with access to what is named here',
        },
  );
}

function checkProgressHooks({ claude_config_dir }: Settings): Finding[] {
  const { installed, problems } = checkHooks(claude_config_dir);
  return installed
    ? orWell(
        'The progress hooks are in place.',
        problems.map(({ problem, fix }) => ({ text: problem, fix })),
      )
    : [];
}

/** The whole chain, the last tick first. It changes nothing, and sends no message. */
export async function examine(user?: string): Promise<Finding[]> {
  const account = await adoptAccount(user);
  const found = await findPresence(account);
  const usesSystemd = await hasSystemd(found);
  become(account);
  let settings: Settings;
  let state: State;
  let sessions: Session[];
  try {
    settings = loadValidSettings();
    state = peekState(settings.state_dir).state;
    sessions = watchedSessions(settings, state);
  } catch (error) {
    const broken = {
      text: `No tick can run: ${describeError(error)}`,
      fix: `correct that; the settings are in ${configFileFor(process.env)}`,
    };
    return [broken, ...(usesSystemd ? await checkUnits(found) : [])];
  }

  const [status, units, tokens, owners] = await Promise.all([
    readStatus(settings),
    usesSystemd
      ? checkUnits(found, { settings, sessions })
      : [{ text: 'systemd is not running here, so no unit was checked.' }],
    checkTokens(settings, sessions),
    checkOwners(settings, sessions, state),
  ]);
  const install = found.system.exists ? withSudo(['install']) : 'mcp-watchdog install';
  return [
    ...checkTicks(status, state, usesSystemd ? install : 'mcp-watchdog watch'),
    ...units,
    ...checkPrograms(settings, sessions, usesSystemd),
    ...checkStartScripts(sessions, install),
    ...checkSessions(status, settings),
    ...tokens,
    ...owners,
    ...sessions.flatMap(checkEnvFile),
    ...checkTheft(settings, sessions),
    ...checkModes(settings, sessions),
    ...checkProgressHooks(settings),
  ];
}
