import { statSync } from 'node:fs';
import { MINUTE, SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { findAlive, type ProcessId, readEnviron } from '../system/process.ts';
import { failure, type Result } from '../system/result.ts';
import { type RunResult, run } from '../system/run.ts';
import { REASONS } from './lexicon.ts';
import { type Grid, toGrid } from './rows.ts';

export interface PaneAddress {
  socket: string;
  id: string;
}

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

const TMUX_TIMEOUT = 2 * SECOND;

// tmux knows the last key only for a whole session, so a key counts for a window that has also echoed something since.
// Scrolling in copy mode echoes nothing, so there any key of an attached session counts.
const LAST_KEY =
  '#{?session_last_attached,#{session_activity},0},#{?#{&&:#{pane_in_mode},#{session_attached}},#{session_activity},#{window_activity}}';
const VARIABLES = 'pane_tty pane_width cursor_y cursor_x pane_mode scroll_position pane_synchronized pane_input_off';
const FORMAT = `${VARIABLES.replace(/\w+/g, '#{$&}')} ${LAST_KEY}`;

const isRecent = (lastKey = '0'): boolean =>
  lastKey.split(',').every((second) => Date.now() - Number(second) * SECOND < MINUTE);

export function paneAddress(env: NodeJS.ProcessEnv): PaneAddress | undefined {
  const socket = env.TMUX?.replace(/,\d+,-?\d+$/, '');
  return socket && /^%\d+$/.test(env.TMUX_PANE ?? '') ? { socket, id: env.TMUX_PANE ?? '' } : undefined;
}

/** Runs these commands in one tmux client, so that no key or other command comes between them. */
export function runTmux({ socket }: PaneAddress, commands: string[][], input?: string): Promise<RunResult> {
  const args = commands.flatMap((command) => [';', ...command]).slice(1);
  return run('tmux', ['-u', '-S', socket, ...args], { timeout: TMUX_TIMEOUT, input });
}

export function tmux(address: PaneAddress, command: string, ...args: string[]): Promise<RunResult> {
  return runTmux(address, [[command, '-t', address.id, ...args]]);
}

/** Whether somebody has typed there in the last minute. */
export async function isAttended(address: PaneAddress): Promise<boolean> {
  return isRecent((await tmux(address, 'display-message', '-p', LAST_KEY)).stdout);
}

/** The pane's text with up to 2,000 rows of its scrollback. */
export async function readHistory(address: PaneAddress): Promise<string | undefined> {
  const { ok, stdout } = await tmux(address, 'capture-pane', '-p', '-J', '-S', '-2000');
  return ok ? stdout : undefined;
}

/** The pane that this process really runs in: TMUX_PANE is inherited by programs that run elsewhere. */
export async function capturePane(id: ProcessId): Promise<Result<{ pane: Pane }>> {
  const process = findAlive(id);
  if (!process) return failure(REASONS.gone);
  const address = paneAddress(attempt(() => readEnviron(process.pid)) ?? {});
  if (!address) return failure(REASONS.notInTmux);
  const { ok, stdout, stderr } = await runTmux(address, [
    ['display-message', '-t', address.id, '-p', FORMAT],
    ['capture-pane', '-t', address.id, '-p', '-e'],
  ]);
  if (!ok) return failure(REASONS.tmuxFailed(stderr));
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
