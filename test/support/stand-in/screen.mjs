// The parts of Claude Code's screen that the watchdog reads, with the same colours and cursor.
const grey = (text) => `\x1b[38;5;248m${text}\x1b[39m`;
const cursor = (character) => `\x1b[7m${character}\x1b[27m`;
const rule = () => `\x1b[38;5;244m${'─'.repeat(process.stdout.columns)}\x1b[39m`;
const hint = (text) => `  ${grey(text.slice(0, process.stdout.columns - 2))}`;
const field = (text, placeholder) =>
  text || !placeholder ? `${text}${cursor(' ')}` : `${cursor(placeholder[0])}\x1b[2m${placeholder.slice(1)}\x1b[22m`;

// Each of these returns the rows at the bottom of the screen, and the cursor's row among them and its column.

function inputBox({ draft, placeholder, isBusy, isAgentsView }) {
  const wrapped = draft.match(new RegExp(`.{1,${process.stdout.columns - 4}}`, 'gu')) ?? [''];
  const last = field(wrapped.at(-1), isAgentsView ? 'describe a task for a new session' : placeholder);
  // Only this prompt is followed by a no-break space; those in the history have a plain one.
  const prompt = isBusy ? grey('❯\u00a0') : '❯\u00a0';
  const lines = [...wrapped.slice(0, -1), last].map((line, at) => `${at === 0 ? prompt : '  '}${line}`);
  const status = `⏸ manual mode on${isBusy ? ' · esc to interrupt' : draft ? '' : ' · ? for shortcuts'}`;
  const footer = hint(isAgentsView ? 'enter to return · ? for shortcuts' : status);
  return [[rule(), ...lines, rule(), footer], lines.length, wrapped.at(-1).length + 2];
}

function dialogBox({ step: { question, options, textField, isPlain }, selected, answer }) {
  const head = [rule(), ...question.split('\n').map((line) => `  ${line}`), ''];
  const list = [...options, ...(textField ? [textField] : [])].map((label, at) => {
    const start = `  ${at === selected ? '❯' : ' '} ${isPlain ? '' : grey(`${at + 1}. `)}`;
    if (at < options.length) return start + label;
    return start + (at === selected ? field(answer, label) : answer || grey(label));
  });
  const column = selected === options.length ? 7 + answer.length : 2;
  return [[...head, ...list, '', hint('enter to confirm · esc to cancel')], head.length + selected, column];
}

const transcriptFooter = () => [[rule(), hint('Showing detailed transcript · ctrl+o to toggle')], 1, 0];

export function draw(view) {
  const { rows } = process.stdout;
  const [bottom, row, column] = (view.isTranscript ? transcriptFooter : view.step ? dialogBox : inputBox)(view);
  const top = ['', '  Claude Code v2.1.358', '', ...view.history].slice(bottom.length - rows);
  const first = rows - bottom.length + 1;
  const clear = '\x1b[?1049h\x1b[?2004h\x1b[?25l\x1b[2J\x1b[H';
  process.stdout.write(
    `${clear}${top.join('\r\n')}\x1b[${first};1H${bottom.join('\r\n')}\x1b[${first + row};${column + 1}H`,
  );
}
