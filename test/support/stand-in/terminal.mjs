// The stand-in claude's keyboard and screen.
import { SERVER_NAME } from './plugin.mjs';
import { draw } from './screen.mjs';
import { readJson, readOptions, record } from './shared.mjs';

/** Returns a function that redraws the screen from the options and the registry, both of which a test may rewrite. */
export function openTerminal({ registry, connect, exit, quit, isStarted }) {
  const view = { history: [], draft: '', dialog: undefined };

  function refresh() {
    const { dialog, placeholder } = readOptions();
    const { status, waitingFor } = readJson(registry) ?? {};
    view.dialog = isStarted() ? waitingFor : dialog;
    if (process.stdout.isTTY) draw({ ...view, placeholder, isBusy: status === 'busy' });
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

  function press(key) {
    // A start-up dialog's default answer is "No, exit".
    if (!isStarted() && key === '\r') exit();
    if (view.dialog) return;
    if (key === '\r' && view.draft) submit(view.draft);
    if ('\r\x03\x15'.includes(key)) view.draft = '';
    else if (key === '\x7f') view.draft = view.draft.slice(0, -1);
    else if (key >= ' ') view.draft += key;
  }

  if (process.stdin.isTTY) {
    process.stdin.setRawMode(true).setEncoding('utf8').on('error', exit);
    process.stdin.on('data', (keys) => {
      record('keys', { text: keys });
      for (const key of keys) press(key);
      refresh();
    });
  }
  return refresh;
}
