import { describeError } from '../system/errors.ts';
import { type Bot, exchange } from '../telegram/client.ts';
import { TelegramRefusal } from '../telegram/errors.ts';
import type { BotAnswer } from './snapshot.ts';

/** getWebhookInfo disturbs neither the queue nor a parked poll. getUpdates would do both. */
export async function askTelegram(bot: Bot): Promise<BotAnswer> {
  try {
    const { result, headerBytes } = await exchange(bot, 'getWebhookInfo', undefined, { timeoutMs: 5000 });
    return { kind: 'ok', pending: result.pending_update_count, hasWebhook: Boolean(result.url), headerBytes };
  } catch (error) {
    const kind = error instanceof TelegramRefusal ? (error.isBadToken ? 'rejected' : 'throttled') : 'unreachable';
    return { kind, reason: describeError(error) };
  }
}
