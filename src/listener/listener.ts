import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Update } from '@grammyjs/types';
import { MINUTE, SECOND } from '../system/duration.ts';
import { tryLock, type Unlock } from '../system/lock.ts';
import { log } from '../system/log.ts';
import { type Bot, botId, call, exchange } from '../telegram/client.ts';
import { planRetry } from './backoff.ts';
import { listener as say } from './lexicon.ts';
import { markPolled, publishStatus, readLockHolder, withdrawStatus } from './listener-folder.ts';

export type UpdateType = Exclude<keyof Update, 'update_id'>;

export interface UpdateStore {
  /** Where updates end up, such as a database's path. Processes that share a token compare it. */
  destination: string;
  readOffset(): number;
  /**
   * Stores the updates and the offset, or throws. A batch is confirmed only when `readOffset` gives its offset, and
   * Telegram sends it again until then. `serverWall` is Telegram's time when it sent the batch.
   */
  commit(updates: Update[], offset: number, serverWall?: number): void | Promise<void>;
}

export interface ListenerOptions {
  bot: Bot;
  /** Created if need be. Gets `bot.pid`, `last_sid` and `listener.json`. */
  folder: string;
  allowedUpdates: UpdateType[];
  store: UpdateStore;
  /** 25 unless given. */
  pollSeconds?: number;
  /** Throws when this token must not be polled. Called before the first poll and after every failure. */
  checkToken?: () => void;
  onWebhookDeleted?: (notice: string) => void;
}

const LOCK_RETRY = SECOND / 2;
const DEADLINE_MARGIN = 10 * SECOND;
const CONFLICT_MEMORY = 2 * MINUTE;

/** Delivers each of a bot's updates to a store at least once. Of all listeners with one token, one polls at a time. */
export class Listener {
  /** Why updates may not be arriving, in this process or in the one that polls. */
  problem: string | undefined;
  private markCaughtUp = (): void => {};
  /** Resolves when the updates that waited at the start are stored, or this listener cannot fetch them now. */
  readonly caughtUp = new Promise<void>((resolve) => {
    this.markCaughtUp = resolve;
  });
  private backlog = 0;
  private readonly stopping = new AbortController();
  private readonly finished: Promise<void>;
  private unlock: Unlock | undefined;
  private isWebhookChecked = false;
  private failures = 0;
  private conflictAt: number | undefined;

  /** Starts at once. */
  constructor(private readonly options: ListenerOptions) {
    this.finished = this.supervise();
  }

  get isPolling(): boolean {
    return this.unlock !== undefined;
  }

  /** Resolves when no commit is under way and another listener can take over. */
  stop(): Promise<void> {
    this.stopping.abort();
    return this.finished;
  }

  /** Starts the loop again after any error, until `stop`. */
  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      try {
        await this.run(signal);
      } catch (error) {
        if (signal.aborted) break;
        const { problem, waitMs, isConflict } = planRetry(error, ++this.failures);
        this.conflictAt = isConflict ? performance.now() : undefined;
        this.report(problem);
        this.markCaughtUp();
        await sleep(waitMs, undefined, { signal }).catch(() => {});
      }
    }
    if (this.unlock) withdrawStatus(this.options.folder);
    this.unlock?.();
    this.unlock = undefined;
  }

  private async run(signal: AbortSignal): Promise<never> {
    if (!this.unlock) await this.waitForLock(signal);
    this.options.checkToken?.();
    if (!this.isWebhookChecked) await this.deleteWebhook(signal);
    for (;;) {
      if (this.backlog <= 0) this.markCaughtUp();
      await this.poll(signal);
    }
  }

  private async waitForLock(signal: AbortSignal): Promise<void> {
    const { bot, folder, store } = this.options;
    // The lock is named after the bot alone, so that it also excludes listeners with other folders.
    const digest = createHash('sha256').update(`${bot.api.telegram_api} ${bot.token}`).digest('hex');
    for (let tries = 1; ; tries++) {
      this.unlock = await tryLock('/', `poll-${botId(bot.token)}-${digest.slice(0, 24)}`);
      if (this.unlock) break;
      const holder = readLockHolder(folder, store.destination);
      // On the first try, a holder that started in the same moment may not have written its status yet.
      this.problem = holder || tries === 1 ? holder?.problem : say.unknownHolder;
      this.markCaughtUp();
      await sleep(LOCK_RETRY, undefined, { signal });
    }
    this.problem = undefined;
    publishStatus(folder, store.destination);
  }

  /** Only at the start: a webhook that appears later is someone's decision, and is reported as a conflict. */
  private async deleteWebhook(signal: AbortSignal): Promise<void> {
    const { bot, onWebhookDeleted } = this.options;
    const { url, pending_update_count } = await call(bot, 'getWebhookInfo', undefined, { signal });
    await call(bot, 'deleteWebhook', { drop_pending_updates: false }, { signal });
    this.isWebhookChecked = true;
    this.backlog = pending_update_count;
    if (!url) return;
    // The rest of a webhook's address is often its secret.
    const notice = say.webhookDeleted(URL.parse(url)?.host);
    log('notice', notice);
    onWebhookDeleted?.(notice);
  }

  private async poll(signal: AbortSignal): Promise<void> {
    const { bot, folder, store, allowedUpdates, pollSeconds = 25 } = this.options;
    // A short poll shows at once that an outage is over. Only a long one shows that the other poller has stopped.
    const timeout = this.failures > 0 && this.conflictAt === undefined ? 0 : pollSeconds;
    const startedAt = performance.now();
    const { result: updates, serverWall } = await exchange(
      bot,
      'getUpdates',
      { offset: store.readOffset(), timeout, allowed_updates: allowedUpdates },
      { timeoutMs: timeout * SECOND + DEADLINE_MARGIN, signal },
    );
    const last = updates.at(-1);
    if (last) await store.commit(updates, last.update_id + 1, serverWall);
    this.backlog -= updates.length;
    // Written on every poll, in case the folder was deleted or the disk was full.
    publishStatus(folder, store.destination, this.problem);
    markPolled(folder);
    // Two pollers each get some batches, so one batch does not prove that a conflict is over.
    const mayStillConflict = last && this.conflictAt !== undefined && startedAt - this.conflictAt < CONFLICT_MEMORY;
    if (this.failures > 0 && !mayStillConflict) {
      this.failures = 0;
      this.conflictAt = undefined;
      this.report(undefined);
    }
    const returnedAtOnce = !last && timeout > 0 && performance.now() - startedAt < SECOND / 4;
    if (returnedAtOnce) await sleep(SECOND / 4, undefined, { signal });
  }

  private report(problem: string | undefined): void {
    if (problem !== this.problem) log(problem ? 'warning' : 'notice', problem ?? say.recovered);
    this.problem = problem;
    if (this.unlock) publishStatus(this.options.folder, this.options.store.destination, problem);
  }
}
