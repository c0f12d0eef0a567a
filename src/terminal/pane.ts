import { MINUTE, SECOND } from '../system/duration.ts';
import { type RunResult, run } from '../system/run.ts';

export interface PaneAddress {
  socket: string;
  id: string;
}

const TMUX_TIMEOUT = 2 * SECOND;

// tmux knows the last key only for a whole session, so a key counts for a window that has also echoed something since.
// Scrolling in copy mode echoes nothing, so there any key of an attached session counts.
export const LAST_KEY =
  '#{?session_last_attached,#{session_activity},0},#{?#{&&:#{pane_in_mode},#{session_attached}},#{session_activity},#{window_activity}}';

/** Takes the value of LAST_KEY. */
export const isRecent = (lastKey = '0'): boolean =>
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

/** The same, but only while this pane is the one that gets the keys of its tmux session. */
export async function isAttendedInFront(address: PaneAddress): Promise<boolean> {
  const format = `${LAST_KEY},#{?#{&&:#{pane_active},#{window_active}},#{session_activity},0}`;
  return isRecent((await tmux(address, 'display-message', '-p', format)).stdout);
}

/** The pane's text with up to 2,000 rows of its scrollback. */
export async function readHistory(address: PaneAddress): Promise<string | undefined> {
  const { ok, stdout } = await tmux(address, 'capture-pane', '-p', '-J', '-S', '-2000');
  return ok ? stdout : undefined;
}
