import { suggestNearest } from '../config/nearest.ts';
import { loadSettings } from '../config/settings.ts';
import { MINUTE } from '../system/duration.ts';
import { describeError, isUserError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { call } from '../telegram/client.ts';
import { readStatus } from '../watchdog/control/status.ts';
import { Chat } from './chat.ts';
import { BUILT_IN, type CommandHelp, journal, reply as say, statusReport } from './lexicon.ts';
import { Menu } from './menu.ts';
import type { Order } from './order.ts';
import type { Entry, OrderBook } from './order-book.ts';
import { CHANGES, history, pressButton } from './remote-control.ts';
import type { BotSettings } from './settings.ts';
import type { TaskRunner } from './task-runner.ts';

const LONGEST_WAIT = 5 * MINUTE;

/** Carries out orders, each at most once. Changes keep their order; nothing else waits for anything. */
export class Dispatcher {
  readonly menu: Menu;
  private readonly commands: CommandHelp[];
  private readonly underWay = new Set<Promise<void>>();
  private readonly pressed = new Set<string>();
  private lastChange: Promise<unknown> = Promise.resolve();
  private isClosing = false;

  constructor(
    private readonly settings: BotSettings,
    private readonly book: OrderBook,
    private readonly runner: TaskRunner,
  ) {
    this.commands = [...BUILT_IN.slice(0, -2), ...settings.tasks, ...BUILT_IN.slice(-2)];
    this.menu = new Menu(settings.bot, this.commands);
  }

  take(entry: Entry): void {
    const handling = this.handle(entry)
      .catch((error: unknown) => log('error', describeError(error)))
      .finally(() => this.underWay.delete(handling));
    this.underWay.add(handling);
  }

  /** Resolves once every order has its answer. A change that has not begun is refused. */
  async close(): Promise<void> {
    this.isClosing = true;
    this.runner.stop();
    await Promise.all(this.underWay);
  }

  private async handle(entry: Entry): Promise<void> {
    const { order } = entry;
    const chat = new Chat(this.settings.bot, order);
    void this.menu.showTo(order.senderId, order.chatId);
    const answer = await this.schedule(entry, chat).catch((error: unknown) => {
      if (isUserError(error)) return error.message;
      log('error', describeError(error));
      return say.failed(describeError(error));
    });
    await chat.say(say.inChat(answer));
    this.book.remove(entry.id);
  }

  private async schedule(entry: Entry, chat: Chat): Promise<string> {
    const { command, input, button } = entry.order;
    if (entry.isStarted) return say.interrupted(command, input);
    if (!button) return CHANGES.has(command) ? this.inTurn(entry, chat) : this.begin(entry, chat);

    const isRepeat = this.pressed.has(button.data);
    const toast = { callback_query_id: button.queryId, text: isRepeat ? say.pressedAgain : say.pressed };
    call(this.settings.bot, 'answerCallbackQuery', toast).catch(() => {});
    if (isRepeat) return '';
    this.pressed.add(button.data);
    return this.inTurn(entry, chat).finally(() => this.pressed.delete(button.data));
  }

  private inTurn(entry: Entry, chat: Chat): Promise<string> {
    const change = this.lastChange.then(() => this.begin(entry, chat));
    this.lastChange = change.catch(() => {});
    return chat.typingDuring(change);
  }

  private async begin({ id, order }: Entry, chat: Chat): Promise<string> {
    const { command, input, button, at } = order;
    if (!command && !button) return say.notACommand;
    if (order.isForwarded) return say.forwarded;
    if (Date.now() - at > LONGEST_WAIT) return say.tooOld(command, input, Date.now() - at);
    if (this.isClosing) return say.closing(command, input);
    this.book.markStarted(id);
    return this.carryOut(order, chat);
  }

  /** Settings are read anew, as the CLI would. */
  private async carryOut({ command, input, button, senderId }: Order, chat: Chat): Promise<string> {
    const change = button ? pressButton : CHANGES.get(command);
    const task = this.settings.tasks.find(({ name }) => name === command);
    if (change || task) log('notice', journal.ordered(command, senderId));
    if (change) return change(loadSettings(), button?.data ?? input);
    if (task) return this.runner.run(task, input, chat);
    if (command === 'status') return statusReport(await readStatus(loadSettings()), this.runner.describe());
    if (command === 'history') return history(loadSettings(), input);
    if (command === 'cancel') return this.runner.cancel(chat);
    if (command === 'help' || command === 'start') return say.help(this.commands);
    const names = this.commands.map(({ name }) => `/${name}`);
    return say.unknown(command, suggestNearest(`/${command}`, names));
  }
}
