import { log } from '../system/log.ts';
import { descriptions, journal, reply, startUp } from './lexicon.ts';
import { doctor, history, logs, status } from './reports.ts';
import type { Command, Request, Services } from './request.ts';
import { pauseCommand, restartCommand, resumeCommand } from './session-commands.ts';
import type { BotSettings } from './settings.ts';
import { logIn, showScreen, typeCommand } from './terminal-commands.ts';
import { forChosenSession } from './terminal-target.ts';

async function cancel({ runner, login, chat }: Request): Promise<string> {
  return login.cancel(chat) || (await runner.cancel(chat)) ? '' : reply.nothingToCancel;
}

/** In the order of the menu and of /help. */
const BUILT_IN: Record<keyof typeof descriptions, Omit<Command, 'name' | 'description'>> = {
  status: { usage: '[session]', run: status },
  screen: { usage: '[session]', run: forChosenSession('screen', showScreen) },
  type: { usage: '<session> <text>', run: typeCommand, queue: 'terminal' },
  restart: { usage: '<session> [new] [force]', run: restartCommand, queue: 'state' },
  login: { usage: '[session]', run: forChosenSession('login', logIn) },
  pause: { usage: '[session] [duration]', run: pauseCommand, queue: 'state' },
  resume: { usage: '[session]', run: resumeCommand, queue: 'state' },
  history: { usage: '[session] [period]', run: history },
  logs: { usage: '[session]', run: logs },
  doctor: { usage: '', run: doctor },
  cancel: { usage: '', run: cancel },
  help: { usage: '', run: ({ commands }) => reply.help(commands) },
};

/** Telegram sends /start when a chat with a bot is opened. */
export const resolveAlias = (name: string): string => (name === 'start' ? 'help' : name);

/** The built-in commands and the tasks. Alerts name the built-in ones, so a task that has such a name gets another. */
export function buildCommands(settings: BotSettings): Pick<Services, 'commands' | 'warnings'> {
  const commands: Command[] = Object.entries(BUILT_IN).map(([name, command]) => ({
    ...command,
    name,
    description: descriptions[name as keyof typeof BUILT_IN],
  }));
  const warnings = [...settings.warnings];
  const isBuiltIn = (name: string): boolean => Object.hasOwn(BUILT_IN, resolveAlias(name));
  const freeName = (name: string): string =>
    settings.tasks.some((task) => task.name === name) ? freeName(`${name}_`) : name;
  for (const task of settings.tasks) {
    const name = isBuiltIn(task.name) ? freeName(`${task.name}_task`) : task.name;
    if (name !== task.name) warnings.push(startUp.renamedTask(task.name, name));
    const run = ({ runner, input, chat, settings: general, senderId }: Request): Promise<string> => {
      log('notice', journal.ordered(name, senderId));
      return runner.run({ ...task, name }, input, chat, general);
    };
    commands.push({ name, usage: task.usage, description: task.description, run });
  }
  return { commands, warnings };
}
