import { statSync } from 'node:fs';
import { attempt } from '../system/files.ts';
import { type RunResult, run } from '../system/run.ts';
import { type Process, readEnviron } from './process.ts';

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
  /** Wall time of the last key from someone attached. */
  lastKeyWall: number;
}

const FIELDS =
  '#{pane_tty} #{cursor_x} #{pane_in_mode}#{pane_synchronized}#{pane_input_off} #{?session_last_attached,#{session_activity},0}';

export function paneAddress(env: NodeJS.ProcessEnv): PaneAddress | undefined {
  const socket = env.TMUX?.replace(/,\d+,-?\d+$/, '');
  return socket && /^%\d+$/.test(env.TMUX_PANE ?? '') ? { socket, id: env.TMUX_PANE ?? '' } : undefined;
}

export function tmux({ socket, id }: PaneAddress, command: string, ...args: string[]): Promise<RunResult> {
  return run('tmux', ['-u', '-S', socket, command, '-t', id, ...args], { timeout: 2000 });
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
    lastKeyWall: Number(lastKey) * 1000,
  };
}
