import { describeError, UserError } from '../../../system/errors.ts';
import { log } from '../../../system/log.ts';
import { botId } from '../../../telegram/client.ts';
import { TelegramUnreachable } from '../../../telegram/errors.ts';
import { splitText } from '../../../telegram/text.ts';
import { deliverable, markDelivered, markUnconfirmed } from '../../incident/outbox.ts';
import type { Notice } from '../../model/notice.ts';
import { trackError } from '../../store/store.ts';
import type { Context } from '../context.ts';
import { composeMessage } from './buttons.ts';
import { NOBODY_TO_TELL } from './lexicon.ts';
import { joinTexts, pack } from './pack.ts';
import { type Route, routeFor } from './routes.ts';
import { secondRoutes } from './second-route.ts';
import { isAnswering, type OutgoingMessage, sendToTelegram } from './send.ts';

/** Notices that go to one chat by one preferred bot. */
interface Batch {
  route?: Route;
  notices: Notice[];
}

/** A way to send one message. It returns the bot's id or the second route's name. */
type Way = [name: string, send: () => Promise<string>];

const toOneMessage = (text: string): string => splitText(text)[0] ?? '';

const ownToken = ({ sessions }: Context, { subject }: Notice): string | undefined =>
  sessions.find(({ name }) => name === subject)?.token;

function byDestination(context: Context): Batch[] {
  const { settings, sessions, store } = context;
  const batches = new Map<string, Batch>();
  for (const notice of deliverable(store.state, store.clock.now)) {
    if (store.clock.now < (notice.unconfirmed?.retryAt ?? 0)) continue;
    const route = routeFor(notice.subject, settings, sessions, store.state);
    // Each bot has its own chat with the owner. An ending belongs under its alert, and a reply under what it quotes.
    const own = notice.replyTo?.chatId === route?.chatId ? ownToken(context, notice) : undefined;
    const known = [...(route?.tokens ?? []), ...sessions.flatMap(({ token }) => token ?? [])];
    const first = own ?? known.find((token) => botId(token) === notice.via);
    const key = `${route?.chatId} ${route?.topicId} ${first ? botId(first) : notice.via}`;
    const batch = batches.get(key) ?? { route, notices: [] };
    if (batch.route && route) batch.route.tokens = [...new Set([first ?? [], batch.route.tokens, route.tokens].flat())];
    batch.notices.push(notice);
    batches.set(key, batch);
  }
  return [...batches.values()];
}

async function sendByTelegram(context: Context, route: Route | undefined, notices: Notice[]): Promise<string> {
  const [first] = notices as [Notice];
  if (!route) throw new Error(NOBODY_TO_TELL);
  const sender = { api: context.settings, state: context.store.state, timeLeft: context.timeLeft };
  // The few repeats of a send that may have arrived are not spent while Telegram answers nothing at all.
  const isRepeat = notices.some(({ unconfirmed }) => unconfirmed);
  if (isRepeat && !(await isAnswering(sender, route.tokens))) throw new Error('Telegram does not answer');
  return sendToTelegram(sender, route, async (token): Promise<OutgoingMessage> => {
    const { replyTo } = first;
    // A message id means something only in the chat with the bot that received it.
    const canQuote = replyTo?.chatId === route.chatId && token === ownToken(context, first);
    const message = canQuote
      ? { text: first.quoteText ?? first.text }
      : await composeMessage(context, notices, route.chatId, token);
    return {
      ...message,
      text: toOneMessage(message.text),
      disable_notification: notices.every(({ silent }) => silent) || undefined,
      reply_parameters: canQuote ? { message_id: replyTo.id, allow_sending_without_reply: true } : undefined,
    };
  });
}

function waysToSend(context: Context, route: Route | undefined, notices: Notice[]): Way[] {
  const text = toOneMessage(joinTexts(notices));
  const ways: Way[] = [
    [route ? `chat ${route.chatId}` : 'Telegram', () => sendByTelegram(context, route, notices)],
    ...secondRoutes(context.settings).map(
      ([name, send]): Way => [name, () => send(text, notices, Math.min(5000, context.timeLeft())).then(() => name)],
    ),
  ];
  const carriedAlert = ([name]: Way): number => Number(name === notices[0]?.via);
  return ways.sort((a, b) => carriedAlert(b) - carriedAlert(a));
}

/** Returns whether some way accepted the message. */
async function sendMessage(context: Context, route: Route | undefined, notices: Notice[]): Promise<boolean> {
  const { state, clock } = context.store;
  let mayHaveArrived = false;
  for (const [name, send] of waysToSend(context, route, notices)) {
    try {
      markDelivered(state, notices, clock.now, await send());
      trackError(state, `sending to ${name}`, undefined);
      for (const { text } of notices) log('notice', `sent to ${name}: ${text.split('\n')[0]}`);
      return true;
    } catch (error) {
      // With no HTTP client nothing can be sent. The tick fails, and the guard then tells the owner.
      if (error instanceof UserError) throw error;
      mayHaveArrived ||= error instanceof TelegramUnreachable && error.mayHaveArrived;
      trackError(state, `sending to ${name}`, describeError(error));
    }
  }
  if (mayHaveArrived) markUnconfirmed(state, notices, clock.now);
  return false;
}

/** Sends the outbox. What is not accepted stays there. `tried` keeps one run from waiting twice for the same notice. */
export async function deliver(context: Context, tried: Set<number>): Promise<void> {
  const batches = byDestination(context).filter(({ notices }) => notices.some(({ id }) => !tried.has(id)));
  const chatOf = ({ route }: Batch): string => `${route?.chatId} ${route?.topicId}`;
  // Chats do not wait for each other. Within one, messages keep their order.
  const deliverTo = async (chat: string): Promise<void> => {
    for (const { route, notices } of batches.filter((batch) => chatOf(batch) === chat)) {
      for (const { id } of notices) tried.add(id);
      for (const message of pack(notices)) {
        const isSent = await sendMessage(context, route, message);
        context.store.save();
        if (!isSent) break;
      }
    }
  };
  await Promise.all([...new Set(batches.map(chatOf))].map(deliverTo));
}
