import * as z from 'zod/mini';
import { botFolder } from '../config/bot-session.ts';
import type { Settings } from '../config/settings.ts';
import * as is from '../config/values.ts';
import { refuseSessionToken } from '../listener/session-token.ts';
import { DAY, MINUTE } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import type { Bot } from '../telegram/client.ts';
import { botOwners, USER_ID } from '../watchdog/act/notify/access.ts';
import { type CommandHelp, startUp as say } from './lexicon.ts';
import { news, task as sayTask } from './tasks/lexicon.ts';
import { ToolList } from './tasks/tools.ts';

export interface Task extends CommandHelp {
  prompt: string;
  /** Stands in when nothing follows the command. */
  default?: string;
  tools: string[];
  folder?: string;
  timeout: number;
  model?: string;
}

export interface BotSettings {
  bot: Bot;
  folder: string;
  owners: number[];
  claude: string;
  tasks: Task[];
  /** What the owner should correct in `[bot]`. */
  warnings: string[];
}

export const INPUT = '{input}';
const MOST_TASKS = 90;

const taskKeys = {
  description: is.text,
  prompt: is.setting(say.prompts, (text) => text.replaceAll('\r\n', '\n') || undefined),
  default: is.text,
  tools: ToolList,
  folder: is.absolutePath,
  timeout: is.positiveDuration.check(z.refine((ms) => !(ms > DAY), say.timeouts)),
  model: is.text,
};
const TaskTable = z.partial(z.strictObject(taskKeys));
const botKeys = {
  owners: is.listOf(is.matching(say.userIds, USER_ID)),
  default_topic: is.text,
  claude: is.absolutePath,
  tasks: z.record(z.string(), TaskTable),
};
const BotTable = z.partial(z.strictObject(botKeys));

export const needsInput = (task: Pick<Task, 'prompt' | 'default'>): boolean =>
  task.prompt.includes(INPUT) && task.default === undefined;

function toTask(name: string, { prompt, ...table }: z.infer<typeof TaskTable>, file: string): Task {
  if (!/^[a-z\d_]{1,32}$/.test(name)) throw new UserError(say.badTaskName(name, file));
  if (prompt === undefined) throw new UserError(say.noPrompt(name, file));
  const usage = sayTask.usage(needsInput({ prompt, ...table }));
  return { name, prompt, usage, description: sayTask.description, tools: [], timeout: 15 * MINUTE, ...table };
}

export function checkToken(settings: Settings, token: string): void {
  refuseSessionToken(settings, token, 'bot_token', botFolder(settings));
}

function withoutTasks(settings: Settings): BotSettings {
  const { configFile: file, bot_token: token, chat_id: chatId } = settings;
  if (!token) throw new UserError(say.noToken(file));
  const owners = botOwners(settings);
  if (owners.length === 0) throw new UserError(say.noOwner(file, chatId));
  checkToken(settings, token);
  return {
    bot: { api: settings, token },
    folder: botFolder(settings),
    owners,
    claude: 'claude',
    tasks: [],
    warnings: [],
  };
}

function readTasks(settings: Settings, env: NodeJS.ProcessEnv): Pick<BotSettings, 'claude' | 'tasks'> {
  const file = settings.configFile;
  const label = (key: string): string => `${key ? `bot.${key}` : 'bot'} in ${file}`;
  const table = is.parseSettings(BotTable, settings.bot ?? {}, label, Object.keys({ ...botKeys, ...taskKeys }));
  const { defaultTopic, ...newsText } = news;
  const topic = env.DEFAULT_TOPIC?.trim() || table.default_topic || defaultTopic;
  const { news: changes, ...others } = table.tasks ?? {};
  const tables = { news: { ...newsText, default: topic, tools: ['WebSearch', 'WebFetch'], ...changes }, ...others };
  const tasks = Object.entries(tables).map(([name, each]) => toTask(name, each, file));
  if (tasks.length > MOST_TASKS) throw new UserError(say.tooManyTasks(MOST_TASKS, file));
  return { claude: table.claude ?? 'claude', tasks };
}

/** Throws for any mistake. */
export function readBotSettings(settings: Settings, env: NodeJS.ProcessEnv = process.env): BotSettings {
  const tasks = readTasks(settings, env);
  return { ...withoutTasks(settings), ...tasks };
}

/** A mistake in `[bot]` turns the tasks off, and leaves the owner the commands that repair sessions. */
export function readUsableBotSettings(settings: Settings): BotSettings {
  try {
    return readBotSettings(settings);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { ...withoutTasks(settings), warnings: [say.tasksOff(error.message)] };
  }
}
