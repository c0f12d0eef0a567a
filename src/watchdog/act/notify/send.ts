import { setTimeout as sleep } from 'node:timers/promises';
import { readClock } from '../../../system/clock.ts';
import { SECOND } from '../../../system/duration.ts';
import { log } from '../../../system/log.ts';
import { type Api, botId, call, type Params } from '../../../telegram/client.ts';
import { TelegramRefusal, TelegramUnreachable } from '../../../telegram/errors.ts';
import { NO_PREVIEW, topicParams } from '../../../telegram/text.ts';
import type { State } from '../../model/state.ts';
import type { Route } from './routes.ts';

export type OutgoingMessage = Pick<
  Params<'sendMessage'>,
  'text' | 'disable_notification' | 'entities' | 'reply_markup' | 'reply_parameters'
>;

export interface Sender {
  api: Api;
  state: State;
  /** Milliseconds that may still be spent. */
  timeLeft(): number;
}

const SEND_TIMEOUT = 8 * SECOND;
const PROBE_TIMEOUT = 3 * SECOND;
const WORTH_WAITING = 5 * SECOND;
/** When this many bots get a 429 or a 5xx, so would the rest. */
const MOST_SETBACKS = 3;

async function waitOutHold({ state, timeLeft }: Sender, token: string): Promise<void> {
  const wait = (state.botHolds[botId(token)] ?? 0) - readClock(state.clock).now;
  if (wait > Math.min(WORTH_WAITING, timeLeft())) throw new Error('Telegram asked to wait (429)');
  if (wait > 0) await sleep(wait);
  delete state.botHolds[botId(token)];
}

async function sendWith(sender: Sender, token: string, route: Route, message: OutgoingMessage): Promise<void> {
  const { api, state } = sender;
  await waitOutHold(sender, token);
  const timeoutMs = Math.min(SEND_TIMEOUT, sender.timeLeft());
  if (timeoutMs < SECOND) throw new Error('no time was left in this tick');
  const chat_id = Number(route.chatId) || route.chatId;
  try {
    const params = { chat_id, ...topicParams(route.topicId), ...message, ...NO_PREVIEW };
    await call({ api, token }, 'sendMessage', params, { timeoutMs });
  } catch (error) {
    if (!(error instanceof TelegramRefusal)) throw error;
    if (error.retryAfterMs) state.botHolds[botId(token)] = readClock(state.clock).now + error.retryAfterMs;
    if (error.migratedTo && error.migratedTo !== chat_id) {
      log('warning', `chat ${chat_id} has become ${error.migratedTo}; alerts follow it`);
      state.migratedChats[route.chatId] = String(error.migratedTo);
      return sendWith(sender, token, { ...route, chatId: String(error.migratedTo) }, message);
    }
    if (route.topicId === undefined || !(error.says('thread not found') || error.says('topic'))) throw error;
    log('warning', `topic ${route.topicId} of chat ${chat_id} is gone or closed; sending to the chat itself`);
    return sendWith(sender, token, { ...route, topicId: undefined }, message);
  }
}

/** Whether Telegram answers one of these bots now. A refusal is an answer. */
export async function isAnswering({ api, timeLeft }: Sender, tokens: string[]): Promise<boolean> {
  const timeoutMs = Math.min(PROBE_TIMEOUT, timeLeft());
  const probe = (token: string): Promise<boolean> =>
    call({ api, token }, 'getMe', undefined, { timeoutMs }).then(
      () => true,
      (error: unknown) => error instanceof TelegramRefusal,
    );
  return (await Promise.all(tokens.slice(0, MOST_SETBACKS).map(probe))).includes(true);
}

/** Returns the id of the bot whose message Telegram accepted. When one bot fails, the next is tried. */
export async function sendToTelegram(
  sender: Sender,
  route: Route,
  message: (token: string) => OutgoingMessage | Promise<OutgoingMessage>,
): Promise<string> {
  const { state } = sender;
  const rank = (token: string): number => state.unansweredBots.indexOf(botId(token));
  const failures: unknown[] = [];
  let setbacks = 0;
  for (const token of route.tokens.toSorted((a, b) => rank(a) - rank(b))) {
    const others = state.unansweredBots.filter((id) => id !== botId(token));
    try {
      await sendWith(sender, token, route, await message(token));
      state.unansweredBots = others;
      return botId(token);
    } catch (error) {
      if (error instanceof TelegramUnreachable && error.mayHaveArrived) {
        // Another bot's copy could be a second one, so it waits for the repeat.
        state.unansweredBots = [...others, botId(token)];
        throw error;
      }
      failures.push(error);
      const isSetback = !(error instanceof TelegramRefusal) || error.retryAfterMs;
      if (isSetback && ++setbacks === MOST_SETBACKS) break;
    }
  }
  throw failures[0] ?? new Error('there is no bot token to send with');
}
