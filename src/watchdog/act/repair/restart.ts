import { join } from 'node:path';
import { SECOND } from '../../../system/duration.ts';
import { redact } from '../../../system/errors.ts';
import { attempt, writeAtomically } from '../../../system/files.ts';
import { readPane, tmux } from '../../../terminal/pane.ts';
import { readInputLine } from '../../../terminal/screen.ts';
import type { Repair } from '../../model/state.ts';
import type { Context } from '../context.ts';
import { attemptRepair, type FreshLook } from './attempt.ts';
import { runStartScript } from './start-script.ts';

/** Kept back for telling the owner how it went. */
export const TELLING_TIME = 3 * SECOND;

/** Answers with the file when what it saved holds a draft. */
async function savePane(stateDir: string, { seen, claude, launch }: FreshLook): Promise<string | undefined> {
  const live = claude && (await readPane(claude));
  const pane = claude ? live : launch?.pane;
  const history = pane && (await tmux(pane, 'capture-pane', '-p', '-J', '-S', '-2000'));
  if (!history?.ok) return undefined;
  const file = join(stateDir, `pane-${seen.session.name}.txt`);
  return attempt(() => {
    writeAtomically(file, redact(history.stdout));
    return live && readInputLine(live.screen, live.cursorColumn) !== '' ? file : undefined;
  });
}

/** Saves the pane, then runs the start script. Answers with the problem, if there was one. */
export async function restart(context: Context, look: FreshLook, byHand?: boolean): Promise<string | undefined> {
  const {
    seen: { session },
    launch,
    claude,
  } = look;
  const draftFile = await savePane(context.ledger.dir, look);
  const repair: Repair = { step: 'restart', byHand, conversation: launch?.conversation, draftFile };
  return attemptRepair(context, session.name, repair, () =>
    runStartScript({ session, launch, claude }, Math.max(SECOND, context.timeLeft() - TELLING_TIME)),
  );
}
