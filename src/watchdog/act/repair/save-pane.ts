import { join } from 'node:path';
import { redact } from '../../../system/errors.ts';
import { attempt, writeAtomically } from '../../../system/files.ts';
import { readHistory } from '../../../terminal/pane.ts';
import { readScreen } from '../../../terminal/read.ts';
import type { Launch } from '../../model/launch.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { REMARKS } from './restart-lexicon.ts';

export interface SavedPane {
  /** What the pane showed, of a claude that was running or had crashed. */
  screen?: string;
  remarks: string[];
}

/** Keeps what the pane showed before a restart. A pane with a draft gets a file that no later restart overwrites. */
export async function savePane(stateDir: string, seen: Snapshot, launch?: Launch): Promise<SavedPane> {
  const { session, claude, exit } = seen;
  const read = claude && (await readScreen(claude));
  const live = read?.ok ? read : undefined;
  const pane = claude ? live?.pane : launch?.pane;
  const history = pane && (await readHistory(pane));
  if (history === undefined) return { remarks: [] };
  const hasDraft = Boolean(live?.input);
  const time = new Date().toISOString().replace(/[-:]/g, '');
  const file = join(stateDir, hasDraft ? `draft-${session.name}-${time}.txt` : `pane-${session.name}.txt`);
  const remark = attempt(() => {
    writeAtomically(file, redact(history));
    return REMARKS.draftSaved(file);
  });
  return {
    screen: live?.text ?? (exit?.how === 'crash' ? history : undefined),
    remarks: hasDraft ? [remark ?? REMARKS.draftLost] : [],
  };
}
