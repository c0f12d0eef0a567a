import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Update } from '@grammyjs/types';
import { loadSettings } from '../config/settings.ts';
import { Listener } from '../listener/listener.ts';
import { SECOND } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { tryLock } from '../system/lock.ts';
import { log } from '../system/log.ts';
import { call } from '../telegram/client.ts';
import { Dispatcher } from './dispatcher.ts';
import { journal, startUp } from './lexicon.ts';
import { senderOf, toOrder } from './order.ts';
import { OrderBook } from './order-book.ts';
import { readBotSettings, refuseSessionToken } from './settings.ts';
import { TaskRunner } from './task-runner.ts';

/** Under the 10 s that a container is given. */
const TIME_TO_FINISH = 8 * SECOND;
const STRANGERS_LOGGED = 20;

/** Judges by sender, never by chat. The journal names the first strangers, for an owner who mistyped an id. */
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
  const general = loadSettings();
  const settings = readBotSettings(general);
  const { bot, folder, owners } = settings;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A second bot would take the first one's orders and task for the remains of a crash.
  if (!(await tryLock(folder, 'bot'))) throw new UserError(startUp.alreadyRunning(folder));
  const book = await OrderBook.open(folder, bot.token);
  const runner = new TaskRunner(settings, general);
  await runner.clearAway();

  let username: string | undefined;
  const dispatcher = new Dispatcher(settings, book, runner);
  const isFromOwner = gateFor(owners);
  const commit = async (updates: Update[], offset: number): Promise<void> => {
    const orders = updates.filter(isFromOwner).flatMap((update) => toOrder(update, Date.now()) ?? []);
    if (orders.some(({ addressee }) => addressee)) username ??= (await call(bot, 'getMe')).username.toLowerCase();
    const ours = orders.filter(({ addressee }) => !addressee || addressee.toLowerCase() === username);
    for (const entry of book.add(ours, offset)) dispatcher.take(entry);
  };
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, resolve);
  });
  log(
    'notice',
    journal.started(
      owners,
      settings.tasks.map(({ name }) => `/${name}`),
    ),
  );
  for (const entry of book.unanswered()) dispatcher.take(entry);
  for (const owner of owners) void dispatcher.menu.showTo(owner, owner);
  const listener = new Listener({
    bot,
    folder,
    allowedUpdates: ['message', 'callback_query'],
    store: { destination: book.path, readOffset: () => book.readOffset(), commit },
    checkToken: () => refuseSessionToken(attempt(() => loadSettings()) ?? general, bot.token),
  });

  await stopped;
  await Promise.race([Promise.all([listener.stop(), dispatcher.close()]), sleep(TIME_TO_FINISH)]);
}
