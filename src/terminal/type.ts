import type { Pane } from './capture.ts';
import { checkPrompt, type Refusal, refusal, type Typed, withKeyboard } from './guard.ts';
import { pasteText, pressKeys } from './keys.ts';
import { REASONS } from './lexicon.ts';
import { CUT_OFF } from './prompt.ts';
import { type ClaudeId, type Dialog, type Screen, settledScreen, waitForScreen } from './read.ts';
import { comparable } from './rows.ts';

export type { Refusal, Typed };

/** Claude Code folds a paste of over 800 characters into a label, and then the text cannot be checked. */
const LONGEST_LINE = 800;
/** Ctrl-U deletes one row of wrapped text. No pane that shows an input box has shorter rows than this. */
const SHORTEST_ROW = 10;
/** Claude Code takes a long burst of keys for a paste, and ignores the control keys in it. */
const LONGEST_BURST = 16;
const MOST_MOVES = 30;

/** Waits for the screen to pass the test, and refuses with `reason` if it does not. */
async function expectScreen(claude: ClaudeId, test: (screen: Screen) => boolean, reason: string): Promise<Typed> {
  const screen = await waitForScreen(claude, test);
  if (!screen.ok) return refusal('impossible', screen.reason);
  return test(screen) ? screen : refusal('impossible', reason);
}

/** The screen after a key that was taken. The key may have ended claude, as /exit does, and that is no failure. */
async function screenAfter(claude: ClaudeId, before: Screen): Promise<Typed> {
  const after = await settledScreen(claude);
  return after.ok ? after : { ok: true, text: '', view: 'unknown', isAttended: false, pane: before.pane };
}

/** Deletes text that was just pasted, so that it is not left behind as a draft. */
async function erase(claude: ClaudeId, pane: Pane, text: string): Promise<void> {
  for (let rows = Math.ceil(text.length / SHORTEST_ROW); rows > 0; rows -= LONGEST_BURST) {
    await pressKeys(pane, '-N', `${Math.min(rows, LONGEST_BURST)}`, 'C-u');
    await settledScreen(claude);
  }
}

/** Pastes the text, and presses Enter only once `read` finds exactly that on the screen. Otherwise takes it back. */
async function enterText(
  claude: ClaudeId,
  { pane }: Screen,
  text: string,
  read: (screen: Screen) => string | undefined,
): Promise<Typed> {
  const isShown = (screen: Screen): boolean => {
    const [shown, wanted] = [comparable(read(screen) ?? ''), comparable(text)];
    const end = shown.startsWith(CUT_OFF) ? shown.slice(CUT_OFF.length) : '';
    return shown === wanted || (end !== '' && wanted.endsWith(end));
  };
  await pasteText(pane, text);
  const shown = await expectScreen(claude, isShown, REASONS.notShown);
  if (!shown.ok) return erase(claude, pane, text).then(() => shown);
  await pressKeys(pane, 'Enter');
  // Until claude has taken the line, the next typist would see it as a draft.
  await waitForScreen(claude, (now) => !isShown(now));
  return shown;
}

async function enterAtPrompt(claude: ClaudeId, screen: Screen, line: string): Promise<Typed> {
  const ready = checkPrompt(claude, screen);
  if (!ready.ok) return ready;
  // The space closes the list of completions, from which Enter would run /clear for /cle.
  return enterText(claude, ready, `${line} `, ({ view, input }) => (view === 'prompt' ? input : undefined));
}

/** Goes back from the Ctrl-O view or the list of agents. */
async function showConversation(claude: ClaudeId, screen: Screen): Promise<Typed> {
  if (screen.view !== 'transcript' && screen.view !== 'agents') return { ok: true, ...screen };
  if (screen.input) return refusal('impossible', REASONS.draft);
  // In vim mode the first Esc only ends insert mode, and one too many would interrupt claude.
  const leaveAgents = /^ *enter to return\b/m.test(screen.text) ? 'Enter' : 'Escape';
  await pressKeys(screen.pane, screen.view === 'agents' ? leaveAgents : 'C-o');
  return expectScreen(claude, ({ view }) => view === 'prompt' || view === 'dialog', REASONS.noInputLine);
}

/** Moves the pointer one row at a time, and reads the screen after each, until it is at the option with this label. */
async function select(claude: ClaudeId, start: Screen, { opening }: Dialog, label: string): Promise<Typed> {
  let screen: Typed = { ok: true, ...start };
  for (let moves = 0; screen.ok && moves < MOST_MOVES; moves++) {
    const { dialog }: Screen = screen;
    if (dialog?.opening !== opening) return refusal('stale', REASONS.dialogGone);
    const [index, ...others] = dialog.options.flatMap((option, at) => (option.label === label ? [at] : []));
    if (index === undefined || others.length > 0) return refusal('impossible', REASONS.noSuchOption);
    if (index === dialog.selected) return screen;
    await pressKeys(screen.pane, index > dialog.selected ? 'Down' : 'Up');
    const hasMoved = (now: Screen): boolean => now.dialog?.id !== dialog.id || now.dialog.selected !== dialog.selected;
    screen = await expectScreen(claude, hasMoved, REASONS.notSelected);
  }
  return screen.ok ? refusal('impossible', REASONS.notSelected) : screen;
}

async function enterInField(claude: ClaudeId, screen: Screen, dialog: Dialog, line: string): Promise<Typed> {
  const field = [dialog.options[dialog.selected], ...dialog.options].find((option) => option?.isTextField);
  if (!field) return refusal('in-use', REASONS.noTextField);
  const selected = await select(claude, screen, dialog, field.label);
  if (!selected.ok) return selected;
  const { fieldText } = selected.dialog ?? {};
  if (fieldText !== '') return refusal('in-use', fieldText ? REASONS.fieldHasText : REASONS.noTextField);
  const read = (now: Screen): string | undefined =>
    now.dialog?.opening === dialog.opening ? now.dialog.fieldText : undefined;
  // Enter straight after a backslash would start a new line.
  return enterText(claude, selected, line.replace(/\\$/, '$& '), read);
}

function checkText(line: string): Refusal | undefined {
  if (/[\p{Cc}\u2028\u2029]/u.test(line)) return refusal('impossible', REASONS.controlCharacter);
  // Claude Code drops invisible characters, so they must not hide a ! or pass for text.
  const visible = comparable(line);
  if (visible === '') return refusal('impossible', REASONS.noText);
  if (/^\p{Cf}*!/u.test(visible)) return refusal('impossible', REASONS.shellMode);
  return line.length >= LONGEST_LINE ? refusal('impossible', REASONS.tooLong(LONGEST_LINE - 1)) : undefined;
}

/** Enters a line at the prompt, or into the text field of the open dialog. */
export async function typeLine(claude: ClaudeId, text: string): Promise<Typed> {
  const line = text.trim();
  return (
    checkText(line) ??
    withKeyboard(claude, async (first) => {
      const screen = await showConversation(claude, first);
      if (!screen.ok) return screen;
      const { dialog } = screen;
      const shown = await (dialog ? enterInField(claude, screen, dialog, line) : enterAtPrompt(claude, screen, line));
      return shown.ok ? screenAfter(claude, shown) : shown;
    })
  );
}

/**
 * Enters a command of our own at the prompt, never into a dialog, and puts the Ctrl-O view back if it was open.
 * The list of agents is not put back, since opening it starts another claude, which takes the poller.
 * It does not wait for the command's effect.
 */
export function enterCommand(claude: ClaudeId, command: string): Promise<Typed> {
  return withKeyboard(claude, async (first) => {
    const screen = await showConversation(claude, first);
    const shown = screen.ok ? await enterAtPrompt(claude, screen, command) : screen;
    if (first.view === 'transcript' && screen.ok) await pressKeys(first.pane, 'C-o');
    return shown;
  });
}

/** Chooses the option with this label, if the dialog with this id is still open. */
export function chooseOption(claude: ClaudeId, dialogId: string, label: string): Promise<Typed> {
  return withKeyboard(claude, async (screen) => {
    const { dialog } = screen;
    if (dialog?.id !== dialogId) return refusal('stale', REASONS.dialogGone);
    const selected = await select(claude, screen, dialog, label);
    if (!selected.ok) return selected;
    if (selected.dialog?.fieldText === '') return refusal('impossible', REASONS.needsText);
    await pressKeys(selected.pane, 'Enter');
    // Enter is never repeated: a second one could answer the next dialog.
    const isSame = (now: Screen): boolean => now.dialog?.id === selected.dialog?.id;
    const next = await waitForScreen(claude, (now) => !isSame(now));
    return next.ok && isSame(next) ? refusal('impossible', REASONS.notTaken) : screenAfter(claude, selected);
  });
}

export function pressEscape(claude: ClaudeId): Promise<Typed> {
  return withKeyboard(claude, async (screen) => {
    await pressKeys(screen.pane, 'Escape');
    // Claude Code waits a moment to see whether Esc begins a longer key sequence.
    await waitForScreen(claude, ({ text }) => text !== screen.text, 400);
    return screenAfter(claude, screen);
  });
}
