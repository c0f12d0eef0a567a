// The stand-in claude's keyboard and screen.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DIALOGS, EXIT } from './dialogs.mjs';
import { SERVER_NAME } from './plugin.mjs';
import { draw } from './screen.mjs';
import { claudeDir, readJson, readOptions, record } from './shared.mjs';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a paste, an arrow key, or any one character
const KEY = /\x1b\[200~(?<pasted>.*?)\x1b\[201~|\x1b\[[A-D]|./gsu;
const [UP, DOWN, LEFT, ESCAPE, CTRL_O] = ['\x1b[A', '\x1b[B', '\x1b[D', '\x1b', '\x0f'];

const edit = (text, key, pasted) => {
  if (pasted !== undefined) return text + pasted;
  if ('\x03\x15'.includes(key)) return '';
  return key === '\x7f' ? text.slice(0, -1) : key >= ' ' ? text + key : text;
};

/**
 * Returns a function that redraws the screen from the options and the registry, both of which a test may rewrite.
 * A registry entry's `steps`, in the shape of those in dialogs.mjs, replace the usual dialog. Each answer is recorded
 * as a submitted line: "chose LABEL", "answered TEXT" or "cancelled". The entry's `pasteAs` is shown in place of a paste.
 */
export function openTerminal({ registry, connect, start, exit, quit, isStarted }) {
  const view = { history: [], draft: '', selected: 0, answer: '' };
  let [opening, steps, isVimNormal] = [undefined, [], false];

  function refresh() {
    const { dialog, placeholder } = readOptions();
    const entry = readJson(registry) ?? {};
    const name = isStarted() ? entry.waitingFor : dialog;
    if (opening !== `${name} ${entry.statusUpdatedAt}`) {
      opening = `${name} ${entry.statusUpdatedAt}`;
      showSteps((name && (entry.steps ?? DIALOGS[name])) || []);
    }
    view.isBusy = entry.status === 'busy';
    if (process.stdout.isTTY) draw({ ...view, placeholder });
  }

  function showSteps(remaining) {
    steps = remaining;
    Object.assign(view, { step: steps[0], selected: 0, answer: '' });
  }

  function becomeIdle() {
    const idle = { status: 'idle', waitingFor: undefined, steps: undefined, statusUpdatedAt: Date.now() };
    writeFileSync(`${registry}.tmp`, JSON.stringify({ ...readJson(registry), ...idle }));
    renameSync(`${registry}.tmp`, registry);
  }

  async function submit(text) {
    record('submit', { text });
    view.history.push(`❯ ${text}`);
    if (text === '/exit') quit(text);
    const server = text.match(/^\/mcp reconnect (.+)/)?.[1];
    if (!server || readOptions().ignoresReconnect) return;
    if (server !== SERVER_NAME) view.history.push(`  ⎿  MCP server "${server}" not found`);
    else view.history.push(`  ⎿  ${(await connect()) ? 'Reconnected' : 'Failed to reconnect'} to ${server}`);
    refresh();
  }

  function endStep(text, remaining) {
    record('submit', { text });
    showSteps(remaining);
    if (remaining.length > 0) return;
    if (isStarted()) becomeIdle();
    else if (text === 'cancelled' || text === `chose ${EXIT}`) exit();
    else start();
  }

  function pressInDialog(key, pasted) {
    const { options, textField } = view.step;
    const label = options[view.selected];
    if (key === UP) view.selected = Math.max(0, view.selected - 1);
    else if (key === DOWN) view.selected = Math.min(options.length - (textField ? 0 : 1), view.selected + 1);
    else if (key === ESCAPE) endStep('cancelled', []);
    else if (key === '\r') endStep(label ? `chose ${label}` : `answered ${view.answer}`, steps.slice(1));
    else if (!label) view.answer = edit(view.answer, key, pasted);
  }

  function pressAtPrompt(key, pasted) {
    if (key === '\r' && view.draft) {
      if (view.isAgentsView) record('submit', { text: `new session: ${view.draft}` });
      else submit(view.draft.trim());
      view.draft = '';
    } else if (view.isAgentsView && [ESCAPE, '\r'].includes(key)) view.isAgentsView = false;
    else if (key === LEFT && !view.draft) view.isAgentsView = true;
    else if (key === ESCAPE && view.isBusy) becomeIdle();
    else if (key === ESCAPE) isVimNormal = readJson(join(claudeDir, 'settings.json'))?.editorMode === 'vim';
    else if (!isVimNormal || key < ' ')
      view.draft = edit(view.draft, key, pasted && (readJson(registry).pasteAs ?? pasted));
  }

  function press({ 0: key, groups: { pasted } }) {
    if (key === CTRL_O || (view.isTranscript && key === ESCAPE)) view.isTranscript = !view.isTranscript;
    else if (!view.isTranscript) (view.step ? pressInDialog : pressAtPrompt)(key, pasted);
  }

  if (process.stdin.isTTY) {
    process.stdin.setRawMode(true).setEncoding('utf8').on('error', exit);
    process.stdin.on('data', (text) => {
      const keys = [...text.matchAll(KEY)];
      record('keys', { text: keys.map((key) => key.groups.pasted ?? key[0]).join('') });
      for (const key of keys) press(key);
      refresh();
    });
  }
  return refresh;
}
