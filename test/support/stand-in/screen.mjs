// The parts of Claude Code's screen that the watchdog reads, with the same colours and cursor.
const grey = (text) => `\x1b[38;5;248m${text}\x1b[39m`;
const cursor = (character) => `\x1b[7m${character}\x1b[27m`;
const CONFIRM = ['', ' enter to confirm · esc to cancel'];

const DIALOGS = {
  trust: [' Trust this folder?', '', ' ❯ No, exit', '   Yes, I trust this folder', ...CONFIRM],
  bypass: [
    '  WARNING: Claude Code running in Bypass Permissions mode',
    '',
    '  ❯ No, exit',
    '    Yes, I accept',
    ...CONFIRM,
  ],
  theme: [' Choose the text style that looks best with your terminal', '', ' ❯ 1. Dark mode', '   2. Light mode'],
  apiKey: [' Detected a custom API key in your environment', '', '   Yes', ' ❯ No (recommended)', ...CONFIRM],
  'permission prompt': [' Do you want to proceed?', ' ❯ 1. Yes', '   2. No', '', ' tab to amend · esc to cancel'],
  'input needed': [' Which one?', ' ❯ 1. A', '   2. B', '', ' ↑/↓ to navigate · enter to select · esc to cancel'],
  'dialog open': [
    '  Make auto mode your default permission mode?',
    '',
    '  ❯ Yes',
    '    No, keep manual mode',
    ...CONFIRM,
  ],
};

function inputLine({ draft, placeholder, isBusy }) {
  // Only this prompt is followed by a no-break space; those in the history have a plain one.
  const prompt = isBusy ? grey('❯\u00a0') : '❯\u00a0';
  if (draft || !placeholder) return `${prompt}${draft}${cursor(' ')}`;
  return `${prompt}${cursor(placeholder[0])}\x1b[2m${placeholder.slice(1)}\x1b[22m`;
}

export function draw(view) {
  const { columns, rows } = process.stdout;
  const rule = `\x1b[38;5;244m${'─'.repeat(columns)}\x1b[39m`;
  const hint = view.isBusy ? ' · esc to interrupt' : view.draft ? '' : ' · ? for shortcuts';
  const bottom = view.dialog
    ? [rule, ...DIALOGS[view.dialog]]
    : [rule, inputLine(view), rule, `  ${grey(`⏸ manual mode on${hint}`)}`];
  const top = ['', '  Claude Code v2.1.358', '', ...view.history].slice(bottom.length - rows);
  const place = view.dialog ? '' : `\x1b[${rows - 2};${view.draft.length + 3}H`;
  process.stdout.write(
    `\x1b[?1049h\x1b[?25l\x1b[2J\x1b[H${top.join('\r\n')}\x1b[${rows - bottom.length + 1};1H${bottom.join('\r\n')}${place}`,
  );
}
