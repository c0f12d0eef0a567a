import type { Pane } from './capture.ts';
import { runTmux, tmux } from './pane.ts';

/** Presses keys, given by their tmux names, in this pane alone. */
export async function pressKeys(pane: Pane, ...keys: string[]): Promise<void> {
  const press = ['send-keys', '-t', pane.id, ...keys];
  const option = ['set-option', '-p', '-t', pane.id];
  const alone = [[...option, 'synchronize-panes', 'off'], press, [...option, '-u', 'synchronize-panes']];
  await runTmux(pane, pane.isSynchronized ? alone : [press]);
}

/**
 * A bracketed paste is text in every editor mode, whereas typed letters are commands in vim's normal mode and typed
 * digits choose from a list. The text goes through stdin, so tmux does not parse it and `ps` does not show it.
 */
export async function pasteText(pane: Pane, text: string): Promise<void> {
  const buffer = ['-b', `mcp-watchdog-${pane.id}`];
  const load = ['load-buffer', ...buffer, '-'];
  await runTmux(pane, [load, ['paste-buffer', '-t', pane.id, '-p', '-d', ...buffer]], text);
}

/** Runs `action` with the pane out of any tmux mode, then returns to the same place in copy mode. */
export async function outsideTmuxMode<Value>(pane: Pane, action: () => Promise<Value>): Promise<Value> {
  if (pane.mode) await tmux(pane, 'copy-mode', '-q');
  try {
    return await action();
  } finally {
    const scroll = ['send-keys', '-t', pane.id, '-X', 'goto-line', `${pane.scrolled}`];
    if (pane.mode === 'copy-mode') await runTmux(pane, [['copy-mode', '-t', pane.id], scroll]);
  }
}
