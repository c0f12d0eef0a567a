import { describeError } from '../../../system/errors.ts';
import { log } from '../../../system/log.ts';
import { MESSAGE_LIMIT, splitText } from '../../../telegram/text.ts';
import { markDelivered } from '../../incident/outbox.ts';
import type { Notice } from '../../model/notice.ts';
import { pausedUntil } from '../../model/state.ts';
import { trackError } from '../../store/store.ts';
import type { Context } from '../context.ts';
import { composeMessage } from './buttons.ts';
import { NOBODY_TO_TELL } from './lexicon.ts';
import { type Route, routeFor } from './routes.ts';
import { secondRoutes } from './second-route.ts';
import { sendToTelegram } from './send.ts';

interface Batch {
  route?: Route;
  notices: Notice[];
}

const SEPARATOR = '\n\n';

export function deliverable({ store: { state, clock } }: Context): Notice[] {
  return state.outbox.filter(({ subject }) => !pausedUntil(state, subject, clock.now));
}

function byDestination(context: Context): Batch[] {
  const { settings, sessions, store } = context;
  const batches = new Map<string, Batch>();
  for (const notice of deliverable(context)) {
    const route = routeFor(notice.subject, settings, sessions, store.state);
    const key = `${route?.chatId} ${route?.topicId}`;
    const batch = batches.get(key) ?? { route, notices: [] };
    if (batch.route && route) batch.route.tokens = [...new Set([...batch.route.tokens, ...route.tokens])];
    batch.notices.push(notice);
    batches.set(key, batch);
  }
  return [...batches.values()];
}

/** As few messages as hold them, each of whole notices. */
function pack(notices: Notice[]): Notice[][] {
  const messages: Notice[][] = [];
  let room = 0;
  for (const notice of notices) {
    if (notice.text.length > room) {
      messages.push([]);
      room = MESSAGE_LIMIT;
    }
    messages.at(-1)?.push(notice);
    room -= notice.text.length + SEPARATOR.length;
  }
  return messages;
}

/** Answers with the way that accepted it, if any did. */
async function sendSomehow(context: Context, route: Route | undefined, notices: Notice[]): Promise<string | undefined> {
  const { settings, store, timeLeft } = context;
  const { state } = store;
  const [text = ''] = splitText(notices.map((notice) => notice.text).join(SEPARATOR));
  const message = { text, ...(notices.every(({ silent }) => silent) && { disable_notification: true }) };
  const viaTelegram = async (): Promise<void> => {
    if (!route) throw new Error(NOBODY_TO_TELL);
    await sendToTelegram({ api: settings, state, timeLeft }, route, async (token) => ({
      ...message,
      ...(await composeMessage(context, notices, route.chatId, token)),
    }));
  };
  const ways: [string, () => Promise<void>][] = [
    [route ? `chat ${route.chatId}` : 'Telegram', viaTelegram],
    ...secondRoutes(settings).map(([name, send]): [string, () => Promise<void>] => [
      name,
      () => send(text, notices, Math.min(5000, timeLeft())),
    ]),
  ];
  for (const [name, send] of ways) {
    const problem = await send().then(() => undefined, describeError);
    trackError(state, `sending to ${name}`, problem);
    if (!problem) return name;
  }
  return undefined;
}

/** Sends the outbox, one message per chat. What is not accepted stays. `tried` keeps one run from waiting twice for it. */
export async function deliver(context: Context, tried: Set<number>): Promise<void> {
  const { store } = context;
  const batches = byDestination(context).filter(({ notices }) => notices.some(({ id }) => !tried.has(id)));
  await Promise.all(
    batches.map(async ({ route, notices }) => {
      for (const { id } of notices) tried.add(id);
      for (const part of pack(notices)) {
        const way = await sendSomehow(context, route, part);
        if (!way) return;
        markDelivered(store.state, part, store.clock.now);
        store.save();
        for (const { text } of part) log('notice', `sent to ${way}: ${text.split('\n')[0]}`);
      }
    }),
  );
}
