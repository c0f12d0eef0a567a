import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import type { ProcessId } from '../system/process.ts';
import { type RegistryEntry, readRegistry } from '../system/registry.ts';
import type { Result } from '../system/result.ts';
import { countdown } from '../system/wait.ts';
import { capturePane, type Pane, type Unreadable } from './capture.ts';
import { type DialogContent, findDialog } from './dialog.ts';
import { findInputBox, isAgentsView, isTranscriptView } from './prompt.ts';
import { comparable, type Grid, toPlainText } from './rows.ts';

/** A running claude, with the config folder that holds its registry file. */
export interface ClaudeId extends ProcessId {
  configDir: string;
  /** The background claude whose conversation it shows, if the agents view has moved the conversation there. */
  worker?: ProcessId;
}

export interface Dialog extends DialogContent {
  /** Twelve hex digits that name this dialog with these options. Moving the pointer does not change them. */
  id: string;
  /** Tells this dialog from a later one that looks the same. */
  opening: string;
}

/** What claude shows. */
export interface Display {
  /** Plain text for a phone. It is neither redacted nor cut to a length. */
  text: string;
  view: 'prompt' | 'dialog' | 'transcript' | 'agents' | 'unknown';
  /** The draft: empty under a placeholder, and absent when no input box is on the screen. */
  input?: string;
  /** For a claude that has no registry file. */
  status?: 'busy' | 'waiting';
  dialog?: DialogContent;
}

export interface Screen extends Display {
  dialog?: Dialog;
  /** Whether somebody has typed there in the last minute. */
  isAttended: boolean;
  pane: Pane;
}

/** How long claude may take to show a key, on a host under load. */
const REACTION_TIME = 4 * SECOND;
const READ_EVERY = 15;
/** Claude Code draws a change in several frames, which are less than this far apart. */
const QUIET_TIME = 120;

export const registryOf = (claude: ClaudeId): RegistryEntry | undefined =>
  attempt(() => readRegistry(claude.configDir, claude.worker ?? claude));

export function readDisplay(grid: Grid): Display {
  const text = toPlainText(grid.rows);
  // A narrow pane cuts the hint short.
  const status = /esc to int/i.test(text) ? 'busy' : undefined;
  // A conversation may quote a dialog, but then the input box is on the screen too.
  const box = findInputBox(grid);
  if (box) return { text, view: isAgentsView(box, text) ? 'agents' : 'prompt', input: box.input, status };
  const dialog = findDialog(grid);
  if (!dialog?.options.length && isTranscriptView(grid)) return { text, view: 'transcript', status };
  return dialog ? { text, view: 'dialog', status: 'waiting', dialog } : { text, view: 'unknown', status };
}

async function identify(claude: ClaudeId, content: DialogContent): Promise<Dialog> {
  const { createHash } = await import('node:crypto');
  const { status, statusUpdatedAt } = registryOf(claude) ?? {};
  // Without a time from the registry, the conversation above has grown by the next dialog. Only its letters count,
  // since spinners and timers change.
  const since = (status === 'waiting' && statusUpdatedAt) || content.above.replace(/\P{L}/gu, '');
  const opening = [claude.pid, claude.start, since, comparable(content.question)].join();
  const options = content.options.map(({ label, isChecked }) => [comparable(label), isChecked]);
  const id = createHash('sha256')
    .update(JSON.stringify([opening, options]))
    .digest('hex')
    .slice(0, 12);
  return { ...content, id, opening };
}

export async function readScreen(claude: ClaudeId): Promise<({ ok: true } & Screen) | Unreadable> {
  const captured = await capturePane(claude);
  if (!captured.ok) return captured;
  const { pane } = captured;
  const display = readDisplay(pane.grid);
  const dialog = display.dialog && (await identify(claude, display.dialog));
  return { ok: true, ...display, dialog, isAttended: pane.isAttended, pane };
}

/** Reads until the screen passes the test, cannot be read, or the time is up. Returns the last reading. */
export async function waitForScreen(
  claude: ClaudeId,
  test: (screen: Screen) => boolean,
  ms = REACTION_TIME,
): Promise<Result<Screen>> {
  const timeLeft = countdown(ms);
  for (; ; await sleep(READ_EVERY)) {
    const screen = await readScreen(claude);
    if (!screen.ok || test(screen) || timeLeft() <= 0) return screen;
  }
}

/** The screen once it has stopped changing. A busy claude's never does, so this waits for `ms` at most. */
export function settledScreen(claude: ClaudeId, ms = 500): Promise<Result<Screen>> {
  let last = { look: '', quietLeft: countdown(QUIET_TIME) };
  const isQuiet = ({ text, dialog }: Screen): boolean => {
    const look = `${dialog?.id} ${text}`;
    if (look !== last.look) last = { look, quietLeft: countdown(QUIET_TIME) };
    return last.quietLeft() <= 0;
  };
  return waitForScreen(claude, isQuiet, ms);
}
