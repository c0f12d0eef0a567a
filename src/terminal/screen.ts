const START_UP_DIALOGS: Record<string, RegExp> = {
  'folder trust': /Trust this folder\?|Yes, I trust this folder|Do you trust the files/,
  'bypass permissions warning': /running in Bypass Permissions mode/,
  'API key': /Detected a custom API key/,
  'development channels': /Loading development channels/i,
  'first-run': /Choose the text style|Select login method|Press Enter to continue/,
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are what is being read
const ESCAPE = /(\x1b\[[\d;:]*m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))/;
// Escapes for ─ and ❯: one such character in a regular expression would double the bundle's size in memory.
const RULE = /^\s*\u2500{4}.*\u2500\s*$/;
const PROMPT = /^[\u276f>](\s|$)/;
const PROMPT_WIDTH = 2;

/** The screen's lines, with dim text blanked when asked. Styles carry over from line to line. */
function toLines(screen: string, hideDim: boolean): string[] {
  let isDim = false;
  const parts = screen.split(ESCAPE).map((part, index) => {
    if (index % 2 === 0) return hideDim && isDim ? part.replace(/[^\n]/g, ' ') : part;
    if (part[1] !== '[') return '';
    // The 2 in a colour such as 38;2;r;g;b is not the 2 that means dim.
    const codes = part
      .slice(2, -1)
      .replace(/\b[345]8;(5;\d+|2;\d+;\d+;\d+)/g, '39')
      .split(';');
    for (const code of codes) isDim = code === '2' || (isDim && !['', '0', '22'].includes(code));
    return '';
  });
  return parts.join('').split('\n');
}

/** What has been typed in claude's input box, which may be nothing. Undefined when no one-line box is on the screen. */
export function readInputLine(screen: string, cursorColumn?: number): string | undefined {
  const lines = toLines(screen, false);
  const row = lines.findLastIndex((line) => RULE.test(line)) - 1;
  const line = lines[row] ?? '';
  if (!PROMPT.test(line) || !RULE.test(lines[row - 1] ?? '')) return undefined;
  const typed = (toLines(screen, true)[row] ?? '').slice(PROMPT_WIDTH).trim();
  // The cursor is drawn on a placeholder's first letter, which is therefore not dim like the rest.
  const isCursorOnPlaceholder =
    cursorColumn === PROMPT_WIDTH && typed.length === 1 && line.slice(PROMPT_WIDTH).trim().length > 1;
  return isCursorOnPlaceholder ? '' : typed;
}

/** A conversation may quote a dialog, but then the input box is on the screen too. */
export function findStartUpDialog(screen: string): string | undefined {
  if (readInputLine(screen) !== undefined) return undefined;
  const text = toLines(screen, false).join('\n');
  return Object.keys(START_UP_DIALOGS).find((name) => START_UP_DIALOGS[name]?.test(text));
}

/** For a claude with no registry file. */
export function statusOnScreen(screen: string): 'busy' | 'waiting' | undefined {
  const text = toLines(screen, false).join('\n');
  if (/esc to interrupt/i.test(text)) return 'busy';
  return readInputLine(screen) === undefined && /esc to (cancel|decline)|Do you want to/i.test(text)
    ? 'waiting'
    : undefined;
}
