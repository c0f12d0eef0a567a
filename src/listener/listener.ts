import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Update } from '@grammyjs/types';
import { MINUTE, SECOND } from '../system/duration.ts';
import { tryLock, type Unlock } from '../system/lock.ts';
import { log } from '../system/log.ts';
import { type Bot, botId, call } from '../telegram/client.ts';
import { setbackFor } from './backoff.ts';
import { listener as say } from './lexicon.ts';
import { markPolled, problemOfHolder, publishStatus, withdrawStatus } from './listener-folder.ts';

export type UpdateType = Exclude<keyof Update, 'update_id'>;

export interface UpdateStore {
  /** Where updates end up, such as a database's path. Processes that share a token compare it. */
  destination: string;
  readOffset(): number;
  /** Keeps both or throws. Telegram is told only after it returns, and may bring the same batch again if it throws. */
  commit(updates: Update[], offset: number): void | Promise<void>;
}

export interface ListenerOptions {
  bot: Bot;
  /** Created if need be. Gets `bot.pid`, `last_sid` and `listener.json`. */
  folder: string;
  allowedUpdates: UpdateType[];
  store: UpdateStore;
  /** 25 unless given. */
  pollSeconds?: number;
  /** Throws to hold polling back. Asked before the first poll and after every failure. */
  checkToken?: () => void;
  onWebhookDeleted?: (notice: string) => void;
}

const LOCK_RETRY = SECOND / 2;
const DEADLINE_MARGIN = 10 * SECOND;
const CONFLICT_MEMORY = 2 * MINUTE;

/** Brings a bot's updates to a store, at least once each. Of all listeners with one token, one polls at a time. */
export class Listener {
  /** Why updates may not be arriving, in this process or in the one that polls. */
  problem: string | undefined;
  private stopCatchingUp = (): void => {};
  /** Resolves when the updates that waited at the start are stored, or this listener cannot fetch them now. */
  readonly caughtUp = new Promise<void>((resolve) => {
    this.stopCatchingUp = resolve;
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
    mkdirSync(options.folder, { recursive: true, mode: 0o700 });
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

  /** Revives the loop whatever ended it, until `stop`. */
  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      try {
        await this.run(signal);
      } catch (error) {
        if (signal.aborted) break;
        const { problem, waitMs, isConflict } = setbackFor(error, ++this.failures);
        this.conflictAt = isConflict ? performance.now() : undefined;
        this.report(problem);
        this.stopCatchingUp();
        await sleep(waitMs, undefined, { signal }).catch(() => {});
      }
    }
    if (this.unlock) withdrawStatus(this.options.folder);
    this.unlock?.();
    this.unlock = undefined;
  }

  private async run(signal: AbortSignal): Promise<never> {
    if (!this.unlock) await this.waitForTurn(signal);
    this.options.checkToken?.();
    if (!this.isWebhookChecked) await this.deleteWebhook(signal);
    for (;;) {
      if (this.backlog <= 0) this.stopCatchingUp();
      await this.poll(signal);
    }
  }

  private async waitForTurn(signal: AbortSignal): Promise<void> {
    const { bot, folder, store } = this.options;
    // Named after the bot alone, so that it also binds listeners that were given different folders.
    const digest = createHash('sha256').update(`${bot.api} ${bot.token}`).digest('hex');
    for (let tries = 1; ; tries++) {
      this.unlock = await tryLock('/', `poll-${botId(bot.token)}-${digest.slice(0, 24)}`);
      if (this.unlock) break;
      const problem = problemOfHolder(folder, store.destination);
      // A holder that started in the same moment has yet to name itself.
      this.problem = tries === 1 && problem === say.unknownHolder ? undefined : problem;
      this.stopCatchingUp();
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
    // A short poll shows at once that an outage is over. Only a long one shows that a rival is gone.
    const timeout = this.failures > 0 && this.conflictAt === undefined ? 0 : pollSeconds;
    const startedAt = performance.now();
    const updates = await call(
      bot,
      'getUpdates',
      { offset: store.readOffset(), timeout, allowed_updates: allowedUpdates },
      { timeoutMs: timeout * SECOND + DEADLINE_MARGIN, signal },
    );
    const last = updates.at(-1);
    if (last) await store.commit(updates, last.update_id + 1);
    this.backlog -= updates.length;
    markPolled(folder);
    // Rivals win polls in turn, so one batch is no proof that a conflict is over.
    const mayHaveRival = last && this.conflictAt !== undefined && startedAt - this.conflictAt < CONFLICT_MEMORY;
    if (this.failures > 0 && !mayHaveRival) {
      this.failures = 0;
      this.conflictAt = undefined;
      this.report(undefined);
    }
    const wasCutShort = !last && timeout > 0 && performance.now() - startedAt < SECOND / 4;
    if (wasCutShort) await sleep(SECOND / 4, undefined, { signal });
  }

  private report(problem: string | undefined): void {
    if (problem !== this.problem) log(problem ? 'warning' : 'notice', problem ?? say.recovered);
    this.problem = problem;
    if (this.unlock) publishStatus(this.options.folder, this.options.store.destination, problem);
  }
}
