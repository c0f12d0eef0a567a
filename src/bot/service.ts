import { setTimeout as sleep } from 'node:timers/promises';
import type { Update } from '@grammyjs/types';
import { loadSettings, type Settings } from '../config/settings.ts';
import { Listener } from '../listener/listener.ts';
import { SECOND } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { attempt, makePrivateFolder } from '../system/files.ts';
import { tryLock } from '../system/lock.ts';
import { log } from '../system/log.ts';
import { call } from '../telegram/client.ts';
import { buildCommands } from './commands.ts';
import { Dispatcher } from './dispatcher.ts';
import { journal, startUp } from './lexicon.ts';
import { Login } from './login.ts';
import { senderOf, toOrder } from './order.ts';
import { OrderBook } from './order-book.ts';
import { checkToken, readUsableBotSettings } from './settings.ts';
import { TaskRunner } from './tasks/task-runner.ts';
import { watchTimer } from './timer-watch.ts';

/** A container is killed 10 s after its SIGTERM. */
const TIME_TO_FINISH = 8 * SECOND;
const STRANGERS_LOGGED = 20;

/** Lets owners through in any chat. The first strangers are logged, which helps an owner who mistyped an id. */
function gateFor(owners: number[]): (update: Update) => boolean {
  const strangers = new Set<number>();
  return (update) => {
    const id = senderOf(update) ?? 0;
    if (owners.includes(id)) return true;
    if (!strangers.has(id) && strangers.size < STRANGERS_LOGGED) {
      strangers.add(id);
      log('notice', journal.stranger(id));
    }
    return false;
  };
}

/** Runs the bot until a signal ends it. */
export async function serveBot(): Promise<void> {
  let general = loadSettings();
  const currentSettings = (): Settings => {
    general = attempt(() => loadSettings()) ?? general;
    return general;
  };
  const settings = readUsableBotSettings(general);
  const { bot, folder, owners, tasks } = settings;
  makePrivateFolder(folder);
  // A second bot would treat the first one's orders and processes as the remains of a crash.
  if (!(await tryLock(folder, 'bot'))) throw new UserError(startUp.alreadyRunning(folder));
  const book = await OrderBook.open(folder, bot.token);
  const services = { runner: new TaskRunner(settings), login: new Login(settings), ...buildCommands(settings) };
  await Promise.all([services.runner.removeLeftovers(), services.login.removeLeftovers()]);

  let username: string | undefined;
  const dispatcher = new Dispatcher(bot, book, services, currentSettings);
  const isFromOwner = gateFor(owners);
  const commit = async (updates: Update[], offset: number, telegramNow = Date.now()): Promise<void> => {
    const orders = updates.filter(isFromOwner).flatMap((update) => toOrder(update, telegramNow) ?? []);
    if (orders.some(({ addressee }) => addressee)) username ??= (await call(bot, 'getMe')).username.toLowerCase();
    const ours = orders.filter(({ addressee }) => !addressee || addressee.toLowerCase() === username);
    for (const entry of await book.add(ours, offset)) dispatcher.take(entry);
  };
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, resolve);
  });
  log('notice', journal.started(owners, tasks));
  for (const warning of services.warnings) log('warning', warning);
  for (const entry of book.unanswered()) dispatcher.take(entry);
  for (const owner of owners) void dispatcher.menu.showTo(owner, owner);
  void watchTimer(settings, currentSettings);
  const listener = new Listener({
    bot,
    folder,
    allowedUpdates: ['message', 'callback_query'],
    store: { destination: book.path, readOffset: () => book.readOffset(), commit },
    checkToken: () => checkToken(currentSettings(), bot.token),
  });

  await stopped;
  await Promise.race([Promise.all([listener.stop(), dispatcher.close()]), sleep(TIME_TO_FINISH)]);
}
