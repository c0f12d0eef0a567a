import { join } from 'node:path';
import { SECOND } from '../../../system/duration.ts';
import { redact } from '../../../system/errors.ts';
import { attempt, writeAtomically } from '../../../system/files.ts';
import { failure, type Result } from '../../../system/result.ts';
import { isAttended, readPane, tmux } from '../../../terminal/pane.ts';
import { readInputLine, statusOnScreen } from '../../../terminal/screen.ts';
import type { Launch } from '../../model/launch.ts';
import type { Claude } from '../../model/processes.ts';
import type { Obstacle, RestartReport } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { readLaunches } from '../../store/launches.ts';
import type { Context } from '../context.ts';
import { runStartScript } from './start-script.ts';

/** Kept back for telling the owner how it went. */
const TELLING_TIME = 3 * SECOND;

const launchOf = ({ launch, session }: Snapshot): Launch | undefined =>
  launch ?? attempt(() => readLaunches(session.settings.state_dir)[session.name]);

export async function restartObstacle(seen: Snapshot): Promise<Obstacle | undefined> {
  const { claude, poller } = seen;
  const pane = launchOf(seen)?.pane;
  if (pane && (await isAttended(pane)))
    return { kind: 'in-use', reason: 'someone has typed in its terminal in the last minute' };
  if (claude?.state === 'T') return { kind: 'in-use', reason: 'Claude is suspended' };
  // A frozen claude's status is whatever it was when it froze.
  if (!claude || (poller?.link?.outputUnread && !poller.thief)) return undefined;
  const status = claude.status ?? statusOnScreen((await readPane(claude))?.screen ?? '');
  if (status === 'busy' || status === 'shell') return { kind: 'in-use', reason: 'Claude is at work' };
  if (status === 'waiting' || claude.dialog)
    return { kind: 'in-use', reason: 'Claude is waiting for someone’s answer' };
  if (!claude.failureCachedUntil) return undefined;
  return { kind: 'in-use', reason: 'Claude Code has cached a failed start of the plugin' };
}

/** Returns the file when what it saved holds a draft. */
async function savePane(stateDir: string, name: string, claude?: Claude, launch?: Launch): Promise<string | undefined> {
  const live = claude && (await readPane(claude));
  const pane = claude ? live : launch?.pane;
  const history = pane && (await tmux(pane, 'capture-pane', '-p', '-J', '-S', '-2000'));
  if (!history?.ok) return undefined;
  const file = join(stateDir, `pane-${name}.txt`);
  return attempt(() => {
    writeAtomically(file, redact(history.stdout));
    return live && readInputLine(live.screen, live.cursorColumn) !== '' ? file : undefined;
  });
}

/** Saves the pane, then runs the start script. `isNew` starts a new conversation. */
export async function restart(context: Context, seen: Snapshot, isNew = false): Promise<Result<RestartReport>> {
  const { session } = seen;
  const launch = launchOf(seen);
  const claude = seen.launch && seen.claude;
  const draftFile = await savePane(context.store.dir, session.name, claude, launch);
  const start = { session, launch: launch && isNew ? { ...launch, conversation: undefined } : launch, claude };
  const problem = await runStartScript(start, Math.max(SECOND, context.timeLeft() - TELLING_TIME));
  if (problem) return failure(problem);
  const remarks = draftFile ? [`What was typed in its terminal is saved in ${draftFile}`] : [];
  return { ok: true, conversation: launch?.conversation, remarks };
}
