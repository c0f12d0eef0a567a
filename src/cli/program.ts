import { Command } from 'commander';
import manifest from '../../package.json';
import { examples, exitWithError } from './output.ts';

interface CommandEntry {
  /** Absent for a command that only the product itself calls. */
  summary?: string;
  load: () => Promise<{ define(command: Command): void }>;
}

const COMMANDS: Record<string, CommandEntry> = {
  install: { summary: 'set up the systemd timer and prove one tick', load: () => import('./commands/install.ts') },
  uninstall: { summary: 'undo install', load: () => import('./commands/uninstall.ts') },
  status: { summary: 'look at every session now', load: () => import('./commands/status.ts') },
  doctor: { summary: 'check the whole chain and say how to fix it', load: () => import('./commands/doctor.ts') },
  history: { summary: 'past incidents and uptime', load: () => import('./commands/history.ts') },
  restart: { summary: 'restart a session, keeping its conversation', load: () => import('./commands/restart.ts') },
  pause: { summary: 'hold alerts and repairs for a while', load: () => import('./commands/pause.ts') },
  resume: { summary: 'end a pause and renew the restart budget', load: () => import('./commands/resume.ts') },
  'test-alert': {
    summary: 'send a test message to whoever gets alerts',
    load: () => import('./commands/test-alert.ts'),
  },
  tick: { summary: 'check, alert and repair once', load: () => import('./commands/tick.ts') },
  watch: { summary: 'tick in a loop, where there is no systemd', load: () => import('./commands/watch.ts') },
  hook: { summary: 'feed a Claude Code hook event to the progress card', load: () => import('./commands/hook.ts') },
  mcp: { summary: 'serve Telegram chats to an MCP client', load: () => import('./commands/mcp.ts') },
  bot: { summary: 'run the command bot', load: () => import('./commands/bot.ts') },
  'card-writer': { load: () => import('./commands/card-writer.ts') },
  'task-tool': { load: () => import('./commands/task-tool.ts') },
};

export async function runProgram(called: string | undefined): Promise<void> {
  process.on('uncaughtException', exitWithError);
  const program = new Command('mcp-watchdog').description(manifest.description).version(manifest.version);
  program.addHelpText('after', examples('install --action heal', 'status', 'help history'));
  const wanted = called === 'help' ? process.argv[3] : called;
  try {
    for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
      const command = program.command(name, { hidden: !summary }).description(summary ?? '');
      if (name === wanted) (await load()).define(command);
    }
    await program.parseAsync();
  } catch (error) {
    exitWithError(error);
  }
}
