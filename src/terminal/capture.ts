import { statSync } from 'node:fs';
import { attempt } from '../system/files.ts';
import { findAlive, type ProcessId, readEnviron } from '../system/process.ts';
import { type Failure, failure } from '../system/result.ts';
import { REASONS } from './lexicon.ts';
import { isRecent, LAST_KEY, type PaneAddress, paneAddress, runTmux } from './pane.ts';
import { type Grid, toGrid } from './rows.ts';

export interface Pane extends PaneAddress {
  grid: Grid;
  /** Whether somebody has typed there in the last minute. */
  isAttended: boolean;
  /** A tmux mode, such as `copy-mode`, which takes the keys instead of claude. Empty when there is none. */
  mode: string;
  /** How many rows copy mode has scrolled back. */
  scrolled: number;
  /** Keys would go to the window's other panes as well. */
  isSynchronized: boolean;
  isInputOff: boolean;
}

export interface Unreadable extends Failure {
  /** tmux is there, but did not answer in time. */
  timedOut?: boolean;
}

const VARIABLES = 'pane_tty pane_width cursor_y cursor_x pane_mode scroll_position pane_synchronized pane_input_off';
const FORMAT = `${VARIABLES.replace(/\w+/g, '#{$&}')} ${LAST_KEY}`;

/** The pane that this process really runs in: TMUX_PANE is inherited by programs that run elsewhere. */
export async function capturePane(id: ProcessId): Promise<{ ok: true; pane: Pane } | Unreadable> {
  const process = findAlive(id);
  if (!process) return failure(REASONS.gone);
  const address = paneAddress(attempt(() => readEnviron(process.pid)) ?? {});
  if (!address) return failure(REASONS.notInTmux);
  const { ok, stdout, stderr, timedOut } = await runTmux(address, [
    ['display-message', '-t', address.id, '-p', FORMAT],
    ['capture-pane', '-t', address.id, '-p', '-e'],
  ]);
  if (!ok) return { ...failure(REASONS.tmuxFailed(timedOut ? '' : stderr)), timedOut };
  const [facts = '', ...rows] = stdout.split('\n');
  const [tty = '', width, row, column, mode = '', scrolled, synchronized, inputOff, lastKey] = facts.split(' ');
  if (attempt(() => statSync(tty).rdev) !== process.tty) return failure(REASONS.notInTmux);
  const pane = {
    ...address,
    grid: toGrid(rows.join('\n'), Number(width), { row: Number(row), column: Number(column) }),
    isAttended: isRecent(lastKey),
    mode,
    scrolled: Number(scrolled),
    isSynchronized: synchronized === '1',
    isInputOff: inputOff === '1',
  };
  return { ok: true, pane };
}
