import { readBotSettings } from '../../bot/settings.ts';
import { isBotSession } from '../../config/bot-session.ts';
import type { Session } from '../../config/sessions.ts';
import { configFileFor, loadSettings, type Settings } from '../../config/settings.ts';
import { commandLine, installCommandLine } from '../../system/command-line.ts';
import { describeError } from '../../system/errors.ts';
import { formatDuration } from '../../system/time.ts';
import { readStatus, type Status } from '../../watchdog/control/status.ts';
import { watchedSessions } from '../../watchdog/look.ts';
import type { State } from '../../watchdog/model/state.ts';
import { peekState } from '../../watchdog/store/store.ts';
import { adoptAccount, become } from '../account.ts';
import { checkHooks } from '../hooks.ts';
import { findInstallations, hasSystemd } from '../installation.ts';
import { findHandWrittenHooks } from '../other-hooks.ts';
import { checkEnvFiles, checkTheft } from './channels.ts';
import { advice, type Check, ok, orOk, problem } from './check.ts';
import { checkModes, checkPrograms } from './files.ts';
import { inOrder, ticks as say } from './lexicon.ts';
import { checkStates } from './sessions.ts';
import { checkStarts } from './starts.ts';
import { checkOwners, checkTokens } from './telegram.ts';
import { checkUnits } from './units.ts';

function checkTicks({ lastTick, undelivered }: Status, { errors }: State, start: string): Check[] {
  const age = formatDuration((lastTick?.ageSeconds ?? 0) * 1000);
  const isSending = (source: string): boolean => source.startsWith('sending');
  return orOk(inOrder.lastTick(age), [
    !lastTick && problem(say.never(start)),
    lastTick?.overdue && problem(say.overdue(age, start)),
    undelivered > 0 && Object.keys(errors).some(isSending) && problem(say.undelivered(undelivered)),
    ...Object.entries(errors)
      .filter(([source]) => source !== 'sessions' && !isSending(source))
      .map(([source, cause]) => problem(say.trouble(source, cause))),
  ]);
}

function checkBot(settings: Settings, sessions: Session[]): Check[] {
  try {
    if (sessions.some(isBotSession)) readBotSettings(settings);
    return [];
  } catch (error) {
    return [problem({ text: describeError(error) })];
  }
}

function checkProgressHooks(settings: Settings, sessions: Session[]): Check[] {
  const { installed, problems } = checkHooks(settings.claude_config_dir);
  if (!installed) return [];
  const handWritten = findHandWrittenHooks(settings, sessions);
  return orOk(inOrder.hooks, [
    ...problems.map(({ problem: text, fix }) => problem({ text, fix })),
    handWritten && advice(handWritten),
  ]);
}

/** Checks everything from the timer to the owner's chat. It changes nothing, and sends no message. */
export async function examine(user?: string): Promise<Check[]> {
  const account = await adoptAccount(user);
  const found = await findInstallations(account);
  const usesSystemd = await hasSystemd(found);
  become(account);
  // From here on this is the user's own process, and the commands that it suggests are for their shell.
  process.env.PATH = account.path;
  let settings: Settings;
  let state: State;
  let sessions: Session[];
  try {
    settings = loadSettings();
    state = peekState(settings.state_dir).state;
    sessions = watchedSessions(settings, state);
  } catch (error) {
    const broken = problem(say.cannotRun(describeError(error), configFileFor(process.env)));
    return [broken, ...(usesSystemd ? await checkUnits(found) : [])];
  }

  const [status, units, tokens, owners] = await Promise.all([
    readStatus(settings),
    usesSystemd ? checkUnits(found, { settings, sessions }) : [ok(inOrder.noSystemd)],
    checkTokens(settings, sessions),
    checkOwners(settings, sessions, state),
  ]);
  return [
    ...checkTicks(status, state, usesSystemd ? installCommandLine() : commandLine('watch')),
    ...status.warnings.map((text) => problem({ text })),
    ...units,
    ...checkStates(status, settings, tokens.reported),
    ...tokens.checks,
    ...owners,
    ...checkBot(settings, sessions),
    ...checkEnvFiles(sessions),
    ...checkPrograms(settings, usesSystemd),
    ...checkStarts(settings, sessions),
    ...checkTheft(settings, sessions),
    ...checkModes(settings, sessions),
    ...checkProgressHooks(settings, sessions),
  ];
}
