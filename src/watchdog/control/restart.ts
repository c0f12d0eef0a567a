import { FAULTS } from '../../config/faults.ts';
import { hasStartScript, sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { UserError } from '../../system/errors.ts';
import { countdown } from '../../system/wait.ts';
import { lookAgain } from '../act/repair/attempt.ts';
import { RECONNECT_TIME, tryReconnect } from '../act/repair/reconnect.ts';
import { restart } from '../act/repair/restart.ts';
import { hindranceIn } from '../diagnose/diagnose.ts';
import { watchedSessions } from '../look.ts';
import { isFaulty } from '../model/verdict.ts';
import { withLedger } from '../store/ledger.ts';
import * as say from './lexicon.ts';
import { LOCK_WAIT } from './pause.ts';

export interface RestartOptions {
  /** Run the start script whatever claude is doing. */
  force?: boolean;
  /** Do nothing unless this incident is still open. */
  incident?: string;
}

/** The path that an automatic repair takes, outside its budget. Answers with what was done, or throws why nothing was. */
export function restartByHand(
  settings: Settings,
  name: string,
  { force, incident }: RestartOptions = {},
): Promise<string> {
  return withLedger(settings.state_dir, LOCK_WAIT, async (ledger) => {
    const sessions = watchedSessions(settings, ledger.state);
    const session = sessionNamed(name, sessions);
    if (!hasStartScript(session, settings)) throw new UserError(say.noScriptFor(name));
    const context = {
      settings,
      sessions,
      ledger,
      timeLeft: countdown(session.settings.start_timeout + 2 * RECONNECT_TIME),
    };
    const look = await lookAgain(context, name);
    const { verdict, seen } = look;
    const isOver =
      ledger.state.subjects[name]?.incident?.id !== incident ||
      verdict.state === 'HEALTHY' ||
      verdict.state === 'STARTING';
    if (incident !== undefined && isOver) throw new UserError(say.incidentIsOver(name));

    if (!force) {
      const mayReconnect = session.settings.action === 'heal' && isFaulty(verdict) && FAULTS[verdict.state].reconnect;
      if (mayReconnect && !(await tryReconnect(context, look, true))) return say.reconnected(name);
      const hindrance = hindranceIn(seen);
      if (hindrance) throw new UserError(say.notRestarted(name, hindrance, ledger.clock.wall));
      if (seen.failure !== undefined) throw new UserError(say.notRestartedBlind(name, verdict.detail));
    }
    const problem = await restart(context, look, true);
    if (problem) throw new UserError(say.restartFailed(name, problem));
    return say.restarted(name, look.launch?.conversation !== undefined);
  });
}
