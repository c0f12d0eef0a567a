import type { Fault } from '../../config/faults.ts';
import { SECOND } from '../../system/duration.ts';
import { type Conversation, type ConversationFacts, type Delivery, isSameMessage } from '../model/conversation.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { MessageRef } from '../model/verdict.ts';
import { readBacklog } from './backlog.ts';
import { startedAt } from './clock.ts';
import { isDown, isFetching, isLeaking } from './fetching.ts';
import type { Traffic } from './messages.ts';

/** During these, messages stay with Telegram. During any other, something may take them and pass nothing on. */
const KEEP_MESSAGES: Fault[] = ['CLAUDE_DEAD', 'PLUGIN_DEAD', 'STUCK_INBOX', 'MCP_STALE'];
const MOST_FOLLOWED = 100;
/** A repair brings a poller within this time of the last look at the queue. After a longer one, more may have come. */
const FRESH_FOR = 20 * SECOND;
/** A message that took longer than this from Telegram to Claude had been waiting. */
const USUAL_DELAY = 5 * SECOND;
/** How long a poller may take to empty Telegram's queue, and Claude Code to write down what it got. */
const FETCH_TIME = 20 * SECOND;
const WRITE_TIME = 5 * SECOND;
const START_TIME = 5 * SECOND;

function add(delivery: Delivery, messages: MessageRef[], isDelivered: (message: MessageRef) => boolean): void {
  for (const message of messages) {
    const known = delivery.waiting.find((each) => isSameMessage(each, message));
    if (known) known.isDelivered = isDelivered(message);
    else if (delivery.waiting.length >= MOST_FOLLOWED) delivery.isBlind = true;
    else delivery.waiting.push({ chatId: message.chatId, id: message.id, isDelivered: isDelivered(message) });
  }
}

async function checkTelegram(seen: Snapshot, delivery: Delivery, conversation?: Conversation): Promise<void> {
  const { bot, session, clock } = seen;
  if (bot?.kind !== 'ok' || bot.hasWebhook || !session.token) return;
  // With no poller the queue only grows, so an unchanged count needs no second request.
  if (bot.pending > 0 && bot.pending !== delivery.pending) {
    const waiting = await readBacklog(session, session.token);
    if (!waiting) {
      delivery.checkedAt = undefined;
      return;
    }
    const held = [...(conversation?.messages ?? []), ...(conversation?.recentlyTaken ?? [])];
    const unlisted = waiting.messages.filter((each) => !delivery.waiting.some((other) => isSameMessage(each, other)));
    add(delivery, unlisted, (message) => held.some((other) => isSameMessage(message, other)));
    delivery.isPartial ||= waiting.isPartial;
  }
  Object.assign(delivery, { checkedAt: clock.now, pending: bot.pending });
}

function noteTraffic(delivery: Delivery, { arrived, dropped }: Traffic): void {
  const hadWaited = ({ wall, sentWall = wall }: Traffic['arrived'][number]): boolean => wall - sentWall > USUAL_DELAY;
  const isListed = (message: MessageRef): boolean => delivery.waiting.some((each) => isSameMessage(each, message));
  add(
    delivery,
    arrived.filter((message) => isListed(message) || (delivery.backAt !== undefined && hadWaited(message))),
    () => true,
  );
  add(delivery, dropped, () => false);
}

/** Whether a message that Claude Code had got would be in the transcript by now. */
function wouldShow({ claude }: Snapshot, conversation: Conversation | undefined): boolean {
  if (!conversation?.showsTaken || !claude) return false;
  const { status, statusWall = Infinity, startWall } = claude;
  // A claude that has had a turn and no transcript writes it somewhere that we do not know.
  if (conversation.offset === 0) return status === 'idle' && statusWall - startWall < START_TIME;
  return status === 'idle' || status === 'shell' || (status === 'busy' && conversation.showsQueued === true);
}

function judge(seen: Snapshot, delivery: Delivery, conversation?: Conversation): ConversationFacts['backlog'] {
  const { clock, outage } = seen;
  const { waiting, checkedAt, backAt = clock.now, drainedAt, isPartial, isBlind } = delivery;
  const lost = waiting.filter(({ isDelivered }) => !isDelivered).map(({ chatId, id }) => ({ chatId, id }));
  if (lost.length > 0) {
    const dueAt = drainedAt === undefined ? backAt + FETCH_TIME : drainedAt + WRITE_TIME;
    if (clock.now < dueAt) return { recheckAt: Math.min(dueAt, clock.now + SECOND) };
    if (drainedAt === undefined || !wouldShow(seen, conversation)) return { known: false };
  }
  const mayHaveLeaked = isBlind || outage?.faults.some((fault) => !KEEP_MESSAGES.includes(fault));
  if (mayHaveLeaked || checkedAt === undefined || (isPartial && waiting.length === 0)) return { known: false, lost };
  return { known: true, delivered: waiting.length - lost.length, lost };
}

/**
 * Notes which messages Telegram holds while no poller fetches them, and afterwards which of them Claude got. Updates
 * the session's memory in place.
 */
export async function followDelivery(
  seen: Snapshot,
  memory: SessionMemory,
  traffic: Traffic,
): Promise<ConversationFacts['backlog']> {
  const { clock, outage, poller, bot } = seen;
  const { conversation } = memory;
  // The end of its incident has told what became of its messages.
  if ((memory.delivery?.outageSince ?? outage?.since) !== outage?.since) memory.delivery = undefined;
  if (isDown(seen) || traffic.dropped.length > 0) memory.delivery ??= { waiting: [] };
  const { delivery } = memory;
  if (!delivery) return undefined;

  delivery.outageSince = outage?.since;
  delivery.isBlind ||= isLeaking(seen);
  if (poller && startedAt(poller, clock) - (delivery.checkedAt ?? Infinity) > FRESH_FOR) delivery.isPartial = true;
  if (traffic.hasGap) Object.assign(delivery, { waiting: [], isBlind: true });
  if (isDown(seen)) Object.assign(delivery, { backAt: undefined, drainedAt: undefined });
  else Object.assign(delivery, { backAt: delivery.backAt ?? clock.now, pending: undefined });
  noteTraffic(delivery, traffic);
  if (!isFetching(seen)) await checkTelegram(seen, delivery, conversation);
  if (isDown(seen)) return undefined;

  // Telegram holds a long poll open only while it has nothing to deliver.
  const isDrained = bot ? bot.kind === 'ok' && bot.pending === 0 : poller?.link?.poll?.isCertain;
  if (isDrained) delivery.drainedAt ??= clock.now;
  const backlog = judge(seen, delivery, conversation);
  if (!outage && backlog && 'known' in backlog) memory.delivery = undefined;
  return backlog;
}
