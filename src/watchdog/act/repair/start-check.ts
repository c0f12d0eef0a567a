import { existsSync } from 'node:fs';
import { readToken, realPath } from '../../../config/channel.ts';
import type { Session } from '../../../config/sessions.ts';
import { scriptKind } from '../../../config/shipped-script.ts';
import { findExecutable, looksRunnable } from '../../../system/executable.ts';
import { attempt } from '../../../system/files.ts';
import type { Launch } from '../../model/launch.ts';
import { telegramChannel } from '../../observe/claude-argv.ts';
import { readLaunch } from '../../store/launches.ts';
import { START_PROBLEMS as say } from './restart-lexicon.ts';

export interface StartProblem {
  /**
   * `fails`: no session would come up. `differs`: one would, but perhaps not as the owner made it.
   * `asks`: it would wait at a dialog.
   */
  effect: 'fails' | 'differs' | 'asks';
  /** A clause that fits after "because", with no full stop. */
  reason: string;
  advice: string;
}

export function scriptPath({ settings }: Session): string {
  return settings.path ?? process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin';
}

/** The claude that the session ran, or if that is gone, the one on its PATH. */
export function findClaude(session: Session, launch: Launch | undefined): string | undefined {
  const path = launch?.environment?.PATH ?? scriptPath(session);
  return findExecutable(launch?.executable ?? 'claude', path) ?? findExecutable('claude', path);
}

function whatFails(session: Session, launch: Launch | undefined): Omit<StartProblem, 'effect'> | undefined {
  const path = launch?.environment?.PATH ?? scriptPath(session);
  const claude = findClaude(session, launch);
  if (!claude) return say.noClaude;
  if (!looksRunnable(claude, path)) return say.claudeBroken(claude);
  if (!launch?.unit?.isUser && !findExecutable('tmux', scriptPath(session))) return say.noTmux;
  if (launch?.cwd && !existsSync(launch.cwd)) return say.folderGone(launch.cwd);
  // The token in .env may be another bot's than the one that the launcher exported.
  if (launch?.variables?.includes('TELEGRAM_BOT_TOKEN') && !launch.environment) return say.tokenLost(session.dir);
  const hasToken = launch?.token || launch?.environment?.TELEGRAM_BOT_TOKEN || attempt(() => readToken(session.dir));
  // A drop-in poller may keep its token anywhere.
  return hasToken || launch?.server.startsWith('plugin:') === false ? undefined : say.noToken(session.dir);
}

/** Why the shipped script could not bring the session back as it was. What the owner's own script needs is unknown. */
export function findStartProblem(
  session: Session,
  launch: Launch | undefined = readLaunch(session),
): StartProblem | undefined {
  if (!session.hasClaude || scriptKind(session.settings.start_script) === 'own') return undefined;
  const failing = whatFails(session, launch);
  if (failing) return { ...failing, effect: 'fails' };
  if (!launch?.cwd) return { ...say.neverSeen, effect: 'differs' };
  if (!telegramChannel(launch.flags)) return { ...say.flagsUnknown, effect: 'differs' };
  return realPath(launch.cwd) === realPath(session.settings.home) ? { ...say.inHome, effect: 'asks' } : undefined;
}
