import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Settings } from '../config/settings.ts';
import { MINUTE, SECOND } from '../system/duration.ts';
import { attempt, attemptJson, writeAtomically } from '../system/files.ts';
import { overdueBy } from '../watchdog/store/last-tick.ts';
import { answeredAt } from './answered.ts';
import { type Card, cardsOf, endAt } from './card.ts';
import { type ClaudeStatus, interruptionOf, isWorking, observeClaude, waitingOf } from './claude-status.ts';
import { deliver, editGap } from './deliver.ts';
import type { CardEvent } from './event.ts';
import { cardText, withTickWarning } from './lexicon.ts';
import { addEvent, dropUnusedEvents, listSpool, readEvent, removeFiles, type SpoolFile, spoolDir } from './spool.ts';

/** A little under 15 s, so that the time on the card is never older than that. */
const REFRESH = 14.5 * SECOND;

const Shown = z.object({
  messageId: z.optional(z.number()),
  text: z.optional(z.string()),
  at: z.number(),
  isClosed: z.optional(z.boolean()),
  /** An earlier send got no clear answer, and may have left a card in the chat. */
  mayExist: z.optional(z.boolean()),
});
const Sent = z.object({
  version: z.literal(1),
  cards: z.record(z.string(), Shown),
  /** By chat. */
  notBefore: z.record(z.string(), z.number()),
});

/** One session's cards, and what Telegram shows of them. Only the holder of the session's lock may have one. */
export class SessionCards {
  cards: Card[] = [];
  lastEventAt = 0;
  private claude: ClaudeStatus = {};
  private failures = 0;
  private readonly dir: string;
  private readonly sentName: string;
  private readonly sent: z.infer<typeof Sent>;
  private readonly events = new Map<string, CardEvent>();

  constructor(
    private readonly settings: Settings,
    private readonly session: string,
  ) {
    this.dir = spoolDir(settings.state_dir);
    this.sentName = `${session}.sent.json`;
    this.sent = attemptJson(join(this.dir, this.sentName), Sent) ?? { version: 1, cards: {}, notBefore: {} };
  }

  /** Reads new events and claude's status. An abandoned card ends unless claude is seen working. */
  refresh({ isAbandoned = false } = {}): void {
    this.readEvents();
    const origin = this.cards.at(-1)?.origin;
    this.claude = origin ? observeClaude(origin) : {};
    const open = this.cards.findLast((card) => !card.end);
    const why = open && interruptionOf(open, this.claude, this.lastEventAt, isAbandoned ? Infinity : Date.now());
    if (why) {
      // A tick runs long after the end, so the time of the last edit is then closer to it than now is.
      const at = Math.max(this.lastEventAt + 1, isAbandoned ? this.shown(open).at : Date.now());
      this.add({ kind: 'stop', at, outcome: { kind: 'interrupted', why } });
    }
    const last = this.cards.at(-1);
    if (last?.stopped?.kind !== 'interrupted' || last.stopped.why !== 'exited') return;
    const at = answeredAt(last);
    if (at) this.add({ kind: 'stop', at, outcome: { kind: 'done' } });
  }

  /** Shows each change that the rate limits allow. Returns whether Telegram is up to date. */
  async publish(signal?: AbortSignal): Promise<boolean> {
    let isCurrent = true;
    // The card that has waited longest goes first, since cards in one chat share its rate.
    for (const card of this.cards.toSorted((a, b) => this.shown(a).at - this.shown(b).at)) {
      const now = Date.now();
      const shown = this.shown(card);
      const isOver = endAt(card, now) !== undefined;
      const waiting = waitingOf(card, this.claude);
      // A change in the stopwatches alone is sent only every REFRESH.
      const isSame = cardText(card, now, waiting, shown.at) === shown.text;
      const isTooLate = isOver && !shown.messageId && now - this.lastEventAt > MINUTE;
      if (shown.isClosed || isTooLate || (isSame && (isOver || Math.abs(now - shown.at) < REFRESH))) continue;
      const isShown = now >= this.notBefore(card) && (await this.show(card, cardText(card, now, waiting), now, signal));
      isCurrent &&= isShown;
    }
    return isCurrent;
  }

  get eventCount(): number {
    return this.events.size;
  }

  isOver(): boolean {
    return this.cards.every((card) => endAt(card, Date.now()));
  }

  /** Milliseconds until every chat may be written to again. */
  msUntilNextEdit(): number {
    return Math.max(0, ...this.cards.map((card) => this.notBefore(card) - Date.now()));
  }

  /** Deletes the session's files, unless claude is still working: a queued message or a blocked Stop can resume a card. */
  clear(): void {
    const end = this.cards.at(-1)?.end;
    const mayResume = end && isWorking(this.claude) && Date.now() - end.at < 5 * MINUTE;
    const later = [...this.events].filter(([, { at }]) => end && at >= end.at);
    const isOtherPrompt = (event: CardEvent): boolean => event.kind === 'prompt' && !event.origin;
    const hasMovedOn = later.some(([, event]) => isOtherPrompt(event));
    if (mayResume && !hasMovedOn) return;
    // A turn with no card may be running, and the next Telegram message must find its events.
    const kept = new Set(hasMovedOn ? later.filter(([, event]) => !('origin' in event)).map(([name]) => name) : []);
    removeFiles(this.dir, [this.sentName, ...[...this.events.keys()].filter((name) => !kept.has(name))]);
    dropUnusedEvents(this.dir, listSpool(this.dir));
  }

  /** Whether a hook has left an event since the last refresh. */
  hasUnread(): boolean {
    return this.unread().length > 0;
  }

  /** Saved like a hook's event, so that a later writer computes the same card. */
  private add(event: CardEvent): void {
    attempt(() => addEvent(this.dir, this.session, event));
    this.readEvents([event]);
  }

  private unread(): SpoolFile[] {
    const isNew = (name: string): boolean => !this.events.has(name) && name.startsWith(`${this.session}.`);
    return listSpool(this.dir, isNew).filter(({ role }) => role !== 'writer');
  }

  private shown({ key }: Card): z.infer<typeof Shown> {
    return this.sent.cards[key] ?? { at: 0 };
  }

  private notBefore({ origin }: Card): number {
    return this.sent.notBefore[origin.chatId] ?? 0;
  }

  private readEvents(unsaved: CardEvent[] = []): void {
    let hasNew = unsaved.length > 0;
    for (const { name, at } of this.unread()) {
      const event = readEvent(this.dir, name);
      if (event) this.events.set(name, event);
      else if (Date.now() - at > MINUTE) removeFiles(this.dir, [name]);
      hasNew ||= event !== undefined;
    }
    if (!hasNew) return;
    const events = [...this.events.values(), ...unsaved];
    this.lastEventAt = events.reduce((last, { at }) => Math.max(last, at), 0);
    this.cards = cardsOf(events);
  }

  private async show(card: Card, text: string, at: number, signal?: AbortSignal): Promise<boolean> {
    const { origin, key } = card;
    const { messageId, mayExist } = this.shown(card);
    const fullText = withTickWarning(text, overdueBy(this.settings.state_dir));
    const result = await deliver(this.settings, origin, { messageId, text: fullText }, signal);
    this.failures = result.kind === 'later' ? this.failures + 1 : 0;
    const backoff = result.kind === 'later' ? (result.retryAfterMs ?? Math.min(2 ** this.failures, 30) * 500) : 0;
    this.sent.notBefore[origin.chatId] = Date.now() + Math.max(editGap(origin), backoff);
    if (result.kind === 'shown') this.sent.cards[key] = { messageId: result.messageId, text, at };
    if (result.kind === 'closed') this.sent.cards[key] = { at, isClosed: true };
    // Each repeat of such a send could leave one more card, so there is only one repeat.
    const isUnconfirmed = result.kind === 'later' && result.mayHaveArrived && !messageId;
    if (isUnconfirmed) this.sent.cards[key] = { at, mayExist: true, isClosed: mayExist };
    attempt(() => writeAtomically(join(this.dir, this.sentName), JSON.stringify(this.sent)));
    return result.kind !== 'later';
  }
}
