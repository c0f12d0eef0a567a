import * as z from 'zod/mini';
import { botFolder } from '../config/bot-session.ts';
import { findSessions } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import * as is from '../config/values.ts';
import { DAY, MINUTE } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { type Bot, botId } from '../telegram/client.ts';
import { BUILT_IN, type CommandHelp, news, startUp as say, task as sayTask } from './lexicon.ts';
import { ToolList } from './tools.ts';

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
}

export const INPUT = '{input}';
/** Telegram's menu holds 100 commands. */
const MOST_TASKS = 90;
const USER_ID = /^[1-9]\d{0,14}$/;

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
  if (name === 'start' || BUILT_IN.some((each) => each.name === name))
    throw new UserError(say.takenTaskName(name, file));
  if (prompt === undefined) throw new UserError(say.noPrompt(name, file));
  const usage = sayTask.usage(needsInput({ prompt, ...table }));
  return { name, prompt, usage, description: sayTask.description, tools: [], timeout: 15 * MINUTE, ...table };
}

/** Throws when a session has this bot, even one that the watchdog ignores. */
export function refuseSessionToken(settings: Settings, token: string): void {
  const tables = Object.entries(settings.sessions ?? {}).map(([name, table]) => [name, { ...table, ignore: false }]);
  const session = findSessions({ ...settings, sessions: Object.fromEntries(tables) }).find(
    (each) => each.dir !== botFolder(settings) && each.token !== undefined && botId(each.token) === botId(token),
  );
  if (session) throw new UserError(say.sessionToken(session.name, session.dir));
}

export function readBotSettings(settings: Settings, env: NodeJS.ProcessEnv = process.env): BotSettings {
  const { configFile: file, bot_token: token, chat_id: chatId } = settings;
  const label = (key: string): string => `${key ? `bot.${key}` : 'bot'} in ${file}`;
  const table = is.parseSettings(BotTable, settings.bot ?? {}, label, Object.keys({ ...botKeys, ...taskKeys }));
  if (!token) throw new UserError(say.noToken(file));
  const owners = [...new Set([chatId ?? '', ...(table.owners ?? [])])].filter((id) => USER_ID.test(id)).map(Number);
  if (owners.length === 0) throw new UserError(say.noOwner(file, chatId));
  refuseSessionToken(settings, token);

  const { defaultTopic, ...newsText } = news;
  const topic = env.DEFAULT_TOPIC?.trim() || table.default_topic || defaultTopic;
  const { news: changes, ...others } = table.tasks ?? {};
  const tables = { news: { ...newsText, default: topic, tools: ['WebSearch', 'WebFetch'], ...changes }, ...others };
  const tasks = Object.entries(tables).map(([name, each]) => toTask(name, each, file));
  if (tasks.length > MOST_TASKS) throw new UserError(say.tooManyTasks(MOST_TASKS, file));
  const bot = { api: settings, token };
  return { bot, folder: botFolder(settings), owners, claude: table.claude ?? 'claude', tasks };
}
