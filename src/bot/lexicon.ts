import { installCommandLine } from '../system/command-line.ts';
import { formatDuration } from '../system/time.ts';
import { joined } from '../system/words.ts';
import { clip } from '../telegram/text.ts';
import type { Order } from './order.ts';

export interface CommandHelp {
  name: string;
  /** What follows the name. */
  usage: string;
  description: string;
}

export const startUp = {
  help: (): string => `
Obeys its owner in Telegram until it is stopped. To run it as a service: ${installCommandLine('--bot')}

Settings:
  WATCHDOG_BOT_TOKEN  a bot that nothing else polls (required)
  WATCHDOG_CHAT_ID    the owner's user id (required, unless [bot] in config.toml lists owners)
  DEFAULT_TOPIC       what /news alone is about (default: the day's main news)
`,
  noToken: (file: string): string =>
    `The bot needs a Telegram bot of its own. Create one with @BotFather, and set WATCHDOG_BOT_TOKEN, or bot_token in ${file}.`,
  noOwner: (file: string, chatId: string | undefined): string =>
    `The bot has no owner, so it would obey nobody.${chatId ? ` ${chatId} is a group or a channel, not a person.` : ''} Set WATCHDOG_CHAT_ID to your Telegram user id, or list ids as owners under [bot] in ${file}.`,
  alreadyRunning: (folder: string): string => `Another mcp-watchdog bot is already running on ${folder}.`,
  userIds: 'a person’s numeric Telegram id, such as 123456789',
  tools: (names: string[]): string => `one of ${names.join(', ')}, alone or with a rule as in Bash(git log *)`,
  badTaskName: (name: string, file: string): string =>
    `[bot.tasks.${name}] in ${file}: Telegram takes a command of up to 32 letters, digits and "_".`,
  renamedTask: (name: string, newName: string): string =>
    `/${name} is one of the bot’s own commands, so your task of that name is /${newName}.`,
  tasksOff: (problem: string): string => `Tasks are off until this is corrected and the bot is restarted: ${problem}`,
  noPrompt: (name: string, file: string): string => `[bot.tasks.${name}] in ${file} needs a prompt.`,
  tooManyTasks: (most: number, file: string): string => `${file} has more than ${most} tasks, which fill the menu.`,
  prompts: 'some text',
  timeouts: 'at most 1d',
};

export const journal = {
  started: (owners: number[], tasks: CommandHelp[]): string =>
    `the bot obeys ${owners.join(', ')}; its tasks: ${tasks.map(({ name }) => `/${name}`).join(', ') || 'none'}`,
  stranger: (id: number): string => `ignoring user ${id}, who is not an owner`,
  ordered: (command: string, id: number): string => `/${command} from user ${id}`,
  acted: (session: string, what: string, id: number): string => `[${session}] ${what} from Telegram, by user ${id}`,
  loggedIn: (session: string): string => `[${session}] the login succeeded`,
  notAnswered: (chatId: number, cause: string): string => `could not answer in chat ${chatId}: ${cause}`,
  noMenu: (chatId: number, cause: string): string =>
    `no menu for chat ${chatId} until its next command (send the bot /start): ${cause}`,
  noBook: (cause: string): string => `the bot keeps commands in memory only, so a crash would lose them: ${cause}`,
  bookIsBack: 'the bot keeps commands on disk again',
};

export const descriptions = {
  status: 'How the sessions are now',
  screen: 'Show a session’s terminal',
  type: 'Enter a line there, such as /compact',
  restart: 'Restart a session; "new" starts a new conversation',
  login: 'Log Claude in again',
  pause: 'Hold alerts and repairs, for 1 h unless told',
  resume: 'End a pause and renew the restart budget',
  history: 'Past incidents and uptime',
  logs: 'What the watchdog did lately, and why',
  doctor: 'Check the set-up',
  cancel: 'End the running task or login',
  help: 'List the commands',
};

const synopsis = ({ name, usage }: CommandHelp): string => `/${name} ${usage}`.trim();
export const quoted = (command: string, input: string): string => clip(`/${command} ${input}`, 80);
const named = ({ command, input, button }: Order): string => (button ? 'a button’s action' : quoted(command, input));

export const reply = {
  help: (commands: CommandHelp[]): string =>
    commands.map((each) => `${synopsis(each)}\n${each.description}`).join('\n\n'),
  usage: (command: CommandHelp): string => `Write it as: ${synopsis(command)}`,
  usageAndSessions: (command: CommandHelp, sessions: { name: string }[]): string =>
    `${reply.usage(command)}\nSessions: ${sessions.map(({ name }) => name).join(', ') || 'none'}.`,
  whichSession: 'Which session?',
  notACommand: 'I only take commands. /help lists them.',
  forwarded: 'A forwarded command or button does nothing. To run a command, send it yourself.',
  unknown: (command: string, suggestion: string): string =>
    `There is no ${quoted(command, '')}.${suggestion} /help lists the commands. For one of Claude Code’s: /type <session> ${quoted(command, '')}`,
  tooOld: (order: Order, waited: number): string =>
    `Did not run ${named(order)}: it waited ${formatDuration(waited)}. Send it again if you still want it.`,
  interrupted: (order: Order): string =>
    `The bot stopped during ${named(order)}, which may not have finished. It is not run again; /status shows how things stand.`,
  closing: (what: string): string => `Did not run ${what}: the bot is stopping.`,
  closingOrder: (order: Order): string => reply.closing(named(order)),
  pressed: 'Working on it.',
  pressedAgain: 'Already working on it.',
  staleButton: 'That button is out of date; nothing was done.',
  nothingToCancel: 'No task or login is running.',
  failed: (cause: string): string => `That did not work: ${cause}`,
  forceCommand: (name: string, isNew?: boolean): string => joined(' ', ['/restart', name, isNew && 'new', 'force']),
};

export const notStarted = (file: string, code: string): string =>
  `${file} could not be started (${code}). Install Claude Code, or give its path as claude under [bot] in config.toml.`;

export const refusal = {
  notPrivate: 'That works only in your private chat with me.',
  notAllowed: (name: string): string => `That is only for people in allowFrom in the access.json of ${name}.`,
  noSessionAllowed: 'No session has you in allowFrom in its access.json.',
  noClaudeSession: (name: string): string => `${name} is not a Claude Code session.`,
  notRunning: (name: string): string => `No claude is running for ${name}. To start it: /restart ${name}`,
  cannotLook: (name: string, cause: string): string => `Could not look at ${name}: ${cause}`,
  noScreen: (name: string, reason: string): string =>
    `The terminal of ${name} cannot be reached, because ${reason}. /restart ${name} and /restart ${name} new need no terminal.`,
};

export const terminal = {
  heading: (name: string, note?: string): string => joined(' ', [`[${name}]`, note]),
  entered: 'Entered.',
  notDone: (reason: string): string => `That was not done, because ${reason}.`,
  screenGone: (note: string, reason: string): string => `${note} There is no screen to show, because ${reason}.`,
  dialogGone: 'That question is no longer open, so nothing was chosen. This is the screen now.',
  movedOn: 'The session has moved on since that button, so nothing was done. This is the screen now.',
  chose: (label: string): string => `✔ Chosen: ${clip(label, 200)}`,
  escaped: 'Pressed Esc.',
  compacting: 'Entered /compact. When it has finished, send your message again.',
  cleared: 'Entered /clear. Send your message again, with whatever Claude needs to know.',
  carryingOn: 'Asked Claude to carry on.',
  /** Typed into the session. Claude would otherwise answer a typed line in the terminal alone. */
  carryOn: 'Carry on with the last Telegram message that you have not answered, and reply to it in Telegram.',
  confirmClear: (name: string): string => `Clear the conversation of ${name}? Claude will forget all of it.`,
  yesClear: 'Yes, clear it',
  noKeep: 'No, keep it',
  kept: (name: string): string => `The conversation of ${name} was kept.`,
};

export const login = {
  openPage: 'Open the sign-in page',
  address: (name: string, url: string, limit: number): string =>
    `To log ${name} in, sign in at this address and send me the code that it shows. I delete that message. You have ${formatDuration(limit)}; /cancel stops.\n\n${url}`,
  notACode: 'A login is waiting for its code, which has no spaces. Paste the code alone, or /cancel.',
  notDeleted: 'I could not delete the message with the code. Please delete it yourself.',
  tryAgain: (said: string): string => `Claude said: ${clip(said, 400)}\nSend the code again, or /cancel.`,
  done: (name: string, overriddenBy: string | undefined): string =>
    joined('\n', [
      `Logged in. Write to ${name} again. If it still says that it is logged out: /restart ${name}`,
      overriddenBy && `${name} is started with ${overriddenBy}, which Claude Code uses in place of this login.`,
    ]),
  failed: (name: string, said: string): string =>
    `Not logged in: ${clip(said, 400) || 'claude ended and gave no reason.'}\nTo try again: /login ${name}`,
  timedOut: (name: string): string => `The login took too long and was ended. To try again: /login ${name}`,
  cancelled: (name: string): string => `The login of ${name} was cancelled.`,
};

export const timer = {
  overdue: (host: string, ageMs: number): string =>
    `🔴 mcp-watchdog on ${host} is not watching\nThe last tick ran ${formatDuration(ageMs)} ago, so no fault is noticed or repaired. To see why: /doctor`,
  back: (host: string): string => `✅ mcp-watchdog on ${host} is watching again`,
};
