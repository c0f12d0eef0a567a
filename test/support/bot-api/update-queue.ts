import { type Json, Refusal } from './protocol.ts';

const CAPACITY = 100_000;
const CONFLICT_HOLD_MS = 3000;
const OFF_BY_DEFAULT = ['chat_member', 'message_reaction', 'message_reaction_count'];
const EVICTED = 'Conflict: terminated by other getUpdates request; make sure that only one bot instance is running';

interface ParkedPoll {
  args: Json;
  limit: number;
  timer: NodeJS.Timeout;
  resolve: (updates: Json[]) => void;
  reject: (reason: unknown) => void;
}

const clamp = (value: unknown, fallback: number, min: number, max: number): number =>
  Math.min(max, Math.max(min, Number(value ?? fallback) || 0));

/** One bot's updates and its single parked long poll. */
export class UpdateQueue {
  /** Assign a lower value to restart the ids, as Telegram may after an idle week. */
  nextId = 500_000_001;
  allowed: string[] = [];
  private updates: Json[] = [];
  private parked?: ParkedPoll;
  private previous = { offset: Number.NaN, at: 0 };
  private holdConflictsUntil = 0;

  get size(): number {
    return this.updates.length;
  }

  get isParked(): boolean {
    return this.parked !== undefined;
  }

  /** Returns the update with its id. One that is filtered out, or does not fit, is lost as on Telegram. */
  push(content: Json): Json {
    const update = { update_id: this.nextId, ...content };
    const type = Object.keys(content).find((key) => key !== 'update_id') ?? '';
    const wanted = this.allowed.length > 0 ? this.allowed.includes(type) : !OFF_BY_DEFAULT.includes(type);
    if (!wanted || this.size >= CAPACITY) return update;
    this.nextId = update.update_id + 1;
    this.updates.push(update);
    // Deferred, so that a burst goes out as one batch.
    if (this.parked) queueMicrotask(() => this.answerParked());
    return update;
  }

  clear(): void {
    this.updates = [];
  }

  async poll(args: Json, maxSeconds: number): Promise<Json[]> {
    const offset = Number(args.offset ?? 0);
    let limit = clamp(args.limit, 100, 1, 100);
    let seconds = clamp(args.timeout, 0, 0, 50);
    if (Array.isArray(args.allowed_updates)) this.allowed = args.allowed_updates;
    const sinceSameOffset = offset === this.previous.offset ? Date.now() - this.previous.at : Infinity;
    if (sinceSameOffset < 3000) seconds = Math.max(seconds, 3);
    if (sinceSameOffset < 500) limit = 1;
    this.previous = { offset, at: Date.now() };
    this.confirm(offset);
    if (this.size > 0 || seconds === 0) return this.updates.slice(0, limit);
    this.evict(EVICTED);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.answerParked(), Math.min(seconds, maxSeconds) * 1000).unref();
      this.parked = { args, limit, timer, resolve, reject };
    });
  }

  /** Ends the parked poll with a 409. */
  evict(description: string): void {
    const victim = this.unpark();
    if (victim) this.conflict(description).catch(victim.reject);
  }

  /** Rejects with a 409: at once, or after 3 s when one has just gone out. */
  async conflict(description: string): Promise<never> {
    if (Date.now() < this.holdConflictsUntil) {
      await new Promise((resolve) => setTimeout(resolve, CONFLICT_HOLD_MS).unref());
    } else {
      this.holdConflictsUntil = Date.now() + CONFLICT_HOLD_MS;
    }
    throw new Refusal(409, description);
  }

  /** Rejects the parked poll, if there is one. */
  abort(reason: unknown): void {
    this.unpark()?.reject(reason);
  }

  /** Forgets the poll that was made with these very arguments, because its client has gone. */
  abandon(args: Json): void {
    if (this.parked?.args === args) this.abort(new Error('The client has gone'));
  }

  private confirm(offset: number): void {
    const oldest = this.updates[0]?.update_id ?? this.nextId;
    if (offset < 0) this.updates = this.updates.slice(offset);
    if (offset <= oldest || offset > this.nextId + 10) return;
    const kept = this.updates.findIndex((update) => update.update_id >= offset);
    this.updates.splice(0, kept === -1 ? this.size : kept);
  }

  private answerParked(): void {
    const poll = this.unpark();
    poll?.resolve(this.updates.slice(0, poll.limit));
  }

  private unpark(): ParkedPoll | undefined {
    const poll = this.parked;
    clearTimeout(poll?.timer);
    this.parked = undefined;
    return poll;
  }
}
