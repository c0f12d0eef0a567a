import { FAULTS } from '../../config/faults.ts';
import { hasStartScript, sessionNamed } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { UserError } from '../../system/errors.ts';
import { countdown } from '../../system/wait.ts';
import { attemptRepair, observeAgain } from '../act/repair/attempt.ts';
import { RECONNECT_TIME, reconnectChannel, reconnectObstacle } from '../act/repair/reconnect.ts';
import { restart, restartObstacle } from '../act/repair/restart.ts';
import { diagnose } from '../diagnose/diagnose.ts';
import { watchedSessions } from '../look.ts';
import { isFaulty } from '../model/verdict.ts';
import { withStore } from '../store/store.ts';
import * as say from './lexicon.ts';
import { requireOpenIncident } from './open-incident.ts';
import { LOCK_WAIT } from './pause.ts';

export interface RestartOptions {
  /** Restart whatever claude is doing. A start that cannot work is still refused. */
  force?: boolean;
  /** Start a new conversation. */
  isNew?: boolean;
  /** Do nothing unless this incident is still open. */
  incident?: string;
  /** How the reader forces a restart, for the answer to a refused one. */
  forceCommand?: string;
}

/** Makes the same repair as a tick would, without using the restart budget. Returns what was done, or throws why nothing was. */
export function restartByHand(settings: Settings, name: string, options: RestartOptions = {}): Promise<string> {
  const { force, isNew, incident, forceCommand } = options;
  return withStore(settings.state_dir, LOCK_WAIT, async (store) => {
    const sessions = watchedSessions(settings, store.state);
    const session = sessionNamed(name, sessions);
    if (!hasStartScript(session, settings)) throw new UserError(say.noScriptFor(name));
    const context = {
      settings,
      sessions,
      store,
      timeLeft: countdown(session.settings.start_timeout + 2 * RECONNECT_TIME),
    };
    if (incident !== undefined) await requireOpenIncident(settings, name, incident, ['HEALTHY', 'STARTING', 'STOPPED']);
    const seen = await observeAgain(context, name);
    const verdict = diagnose(seen);

    const mayReconnect =
      !force && !isNew && session.settings.action === 'heal' && isFaulty(verdict) && FAULTS[verdict.state].reconnect;
    if (mayReconnect && !(await reconnectObstacle(seen))) {
      const { ok } = await attemptRepair(context, { subject: name, step: 'reconnect', byHand: true }, () =>
        reconnectChannel(seen),
      );
      if (ok) return say.reconnected(name);
    }
    if (seen.failure !== undefined && !force)
      throw new UserError(say.notRestartedUnseen(name, verdict.detail, forceCommand));
    const obstacle = await restartObstacle(seen);
    if (obstacle && (obstacle.kind === 'impossible' || !force))
      throw new UserError(say.notRestarted(name, obstacle, forceCommand));
    const result = await attemptRepair(context, { subject: name, step: 'restart', byHand: true }, () =>
      restart(context, seen, isNew),
    );
    if (!result.ok) throw new UserError(say.restartFailed(name, result.reason));
    return say.restarted(name, result.remarks);
  });
}
