// Real ticks on stand-in sessions and a loopback Telegram, all in a scratch folder.
import { readFileSync } from 'node:fs';
import { waitFor } from './support/wait.ts';
import { createWorld, isAlive, signal } from './support/world.ts';

const world = await createWorld();
let shown = 0;

async function show(title: string, ...args: string[]): Promise<void> {
  const { stdout, stderr } = await world.run(args);
  console.log(`\n# ${title}\n$ mcp-watchdog ${args.join(' ')}\n${stderr}${stdout}`.trimEnd());
  for (const { text } of world.api.sent.slice(shown))
    console.log(`\n  ┌ Telegram\n${text.replace(/^/gm, '  │ ')}\n  └`);
  shown = world.api.sent.length;
}

try {
  const hasTmux = await world.tmux('-V').catch(() => '');
  const withoutTmux =
    'cd "$WATCHDOG_CWD" && TELEGRAM_STATE_DIR=$WATCHDOG_CHANNEL_DIR setsid -f claude --resume "$WATCHDOG_CONVERSATION_ID" $WATCHDOG_CLAUDE_FLAGS';
  world.writeFile('bin/start-tg.sh', hasTmux ? readFileSync('config/start-tg.sh', 'utf8') : withoutTmux);
  world.writeConfig('action = "restart"\ndisable = ["LOW_MEMORY"]\n');
  await world.startSession('cc');
  const cc2 = await world.startSession('cc2');
  cc2.transcript.answer();

  await show('Two sessions are running. A healthy tick says nothing.', 'tick');
  await show('This is what it saw.', 'status');
  const poller = cc2.pollerPid;
  await signal(cc2.claude.pid, 'SIGKILL');
  await waitFor(() => !isAlive(poller));
  await show('The claude of cc2 is killed. The first bad tick tells only the journal.', 'tick');
  await show('The second alerts, and restarts the session.', 'tick');
  await cc2.waitUntilPolling();
  await show('The next finds it well.', 'tick');
  await show('It is on record.', 'history', '--since', '30s');
  process.exitCode = world.api.sent.at(-1)?.text.includes('the conversation was kept') ? 0 : 1;
} finally {
  await world.cleanup();
}
