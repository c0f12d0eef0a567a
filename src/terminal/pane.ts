import { statSync } from 'node:fs';
import { MINUTE, SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { type Process, readEnviron } from '../system/process.ts';
import { type RunResult, run } from '../system/run.ts';

export interface PaneAddress {
  socket: string;
  id: string;
}

export interface Pane extends PaneAddress {
  /** With its styles. */
  screen: string;
  cursorColumn: number;
  /** Keys would go to copy mode, or to other panes as well. */
  divertsKeys: boolean;
  isAttended: boolean;
}

// tmux knows the last key only for a whole session, so a key counts for a window that has also echoed something since.
const LAST_KEY = '#{?session_last_attached,#{session_activity},0},#{window_activity}';
const FIELDS = `#{pane_tty} #{cursor_x} #{pane_in_mode}#{pane_synchronized}#{pane_input_off} ${LAST_KEY}`;

const isRecent = (lastKey = '0'): boolean =>
  lastKey.split(',').every((second) => Date.now() - Number(second) * SECOND < MINUTE);

export function paneAddress(env: NodeJS.ProcessEnv): PaneAddress | undefined {
  const socket = env.TMUX?.replace(/,\d+,-?\d+$/, '');
  return socket && /^%\d+$/.test(env.TMUX_PANE ?? '') ? { socket, id: env.TMUX_PANE ?? '' } : undefined;
}

export function tmux({ socket, id }: PaneAddress, command: string, ...args: string[]): Promise<RunResult> {
  return run('tmux', ['-u', '-S', socket, command, '-t', id, ...args], { timeout: 2000 });
}

/** Whether somebody has typed there in the last minute. */
export async function isAttended(address: PaneAddress): Promise<boolean> {
  return isRecent((await tmux(address, 'display-message', '-p', LAST_KEY)).stdout);
}

/** The pane that this process really runs in: TMUX_PANE is inherited by programs that run elsewhere. */
export async function readPane(process: Process): Promise<Pane | undefined> {
  const address = paneAddress(attempt(() => readEnviron(process.pid)) ?? {});
  if (!address) return undefined;
  const { ok, stdout } = await tmux(
    address,
    'display-message',
    '-p',
    FIELDS,
    ';',
    'capture-pane',
    '-t',
    address.id,
    '-p',
    '-e',
  );
  const [facts = '', ...lines] = stdout.split('\n');
  const [tty = '', cursorColumn, modes = '', lastKey] = facts.split(' ');
  if (!ok || attempt(() => statSync(tty).rdev) !== process.tty) return undefined;
  return {
    ...address,
    screen: lines.join('\n'),
    cursorColumn: Number(cursorColumn),
    divertsKeys: /[^0]/.test(modes),
    isAttended: isRecent(lastKey),
  };
}
