import { suggestNearest } from '../config/nearest.ts';
import type { Settings } from '../config/settings.ts';
import { MINUTE } from '../system/duration.ts';
import { describeError, UserError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { type Bot, call } from '../telegram/client.ts';
import { Chat } from './chat.ts';
import { resolveAlias } from './commands.ts';
import { reply as say } from './lexicon.ts';
import { Menu } from './menu.ts';
import type { Order } from './order.ts';
import type { BookedOrder, OrderBook } from './order-book.ts';
import { planPress } from './presses.ts';
import type { Answer, Job, Queue, Services } from './request.ts';

const LONGEST_WAIT = 5 * MINUTE;

/** Carries out orders, each at most once. */
export class Dispatcher {
  readonly menu: Menu;
  private readonly underWay = new Set<Promise<void>>();
  private readonly pressed = new Set<string>();
  private readonly queues = new Map<Queue, Promise<unknown>>();
  private isClosing = false;

  constructor(
    private readonly bot: Bot,
    private readonly book: OrderBook,
    private readonly services: Services,
    private readonly currentSettings: () => Settings,
  ) {
    this.menu = new Menu(bot, services.commands);
  }

  take(entry: BookedOrder): void {
    const handling = this.handle(entry)
      .catch((error: unknown) => log('error', describeError(error)))
      .finally(() => this.underWay.delete(handling));
    this.underWay.add(handling);
  }

  /** Resolves once every order has its answer. An order that has not begun is refused. */
  async close(): Promise<void> {
    this.isClosing = true;
    this.services.runner.stop();
    this.services.login.cancel();
    await Promise.all(this.underWay);
  }

  private async handle(entry: BookedOrder): Promise<void> {
    const { order } = entry;
    const chat = new Chat(this.bot, order);
    void this.menu.showTo(order.senderId, order.chatId);
    const answer = await this.answer(entry, chat).catch((error: unknown) => {
      if (error instanceof UserError) return error.message;
      log('error', describeError(error));
      return say.failed(describeError(error));
    });
    await chat.say(answer);
    this.book.remove(entry);
  }

  private async answer(entry: BookedOrder, chat: Chat): Promise<Answer> {
    const { order } = entry;
    const { button } = order;
    if (entry.isStarted) return say.interrupted(order);
    if (!button) return this.enqueue(entry, chat, this.planMessage(order));

    const key = `${order.chatId} ${button.data}`;
    const isRepeat = this.pressed.has(key);
    const toast = { callback_query_id: button.queryId, text: isRepeat ? say.pressedAgain : say.pressed };
    call(this.bot, 'answerCallbackQuery', toast).catch(() => {});
    if (isRepeat) return '';
    this.pressed.add(key);
    return this.enqueue(entry, chat, planPress(button.data)).finally(() => this.pressed.delete(key));
  }

  private planMessage({ command: name }: Order): Job {
    const { commands, login } = this.services;
    if (!name) return { run: (request) => login.takeMessage(request) };
    const command = commands.find((each) => each.name === resolveAlias(name));
    if (command) return { queue: command.queue, run: (request) => command.run(request, command) };
    const names = commands.map((each) => `/${each.name}`);
    return { run: () => say.unknown(name, suggestNearest(`/${name}`, names)) };
  }

  private enqueue(entry: BookedOrder, chat: Chat, job: Job): Promise<Answer> {
    const { queue } = job;
    if (!queue) return this.begin(entry, chat, job);
    const work = (this.queues.get(queue) ?? Promise.resolve()).then(() => this.begin(entry, chat, job));
    this.queues.set(
      queue,
      work.catch(() => {}),
    );
    return chat.typingDuring(work);
  }

  private async begin(entry: BookedOrder, chat: Chat, job: Job): Promise<Answer> {
    const { order } = entry;
    if (order.command || order.button) {
      const waited = Date.now() - order.at;
      if (order.isForwarded) return say.forwarded;
      if (waited > LONGEST_WAIT) return say.tooOld(order, waited);
      if (this.isClosing) return say.closingOrder(order);
      this.book.markStarted(entry);
    }
    return job.run({ ...order, ...this.services, chat, settings: this.currentSettings() });
  }
}
