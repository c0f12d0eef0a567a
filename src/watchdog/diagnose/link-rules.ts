import { MINUTE, SECOND } from '../../system/duration.ts';
import type { Link } from '../model/link.ts';
import { LONGEST_POLL } from '../model/link.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Finding, Inconclusive } from '../model/verdict.ts';
import * as say from './lexicon/link.ts';
import type { Rules } from './rule.ts';

/** A poller that got a 429 rightly waits for up to two minutes. */
const LONGEST_BACKOFF = 125 * SECOND;
const LONGEST_FAILING = 5 * MINUTE;
/** Beyond its headers, a 409 is about 180 bytes. An answer that carries a message is longer. */
const LONGEST_EMPTY_ANSWER = 210;
/** The plugin adds short calls to both: on average, 90 bytes in a 409 loop and 150 or more in a chat. */
const LONGEST_AVERAGE_IN_LOOP = 115;
const FIRST_FETCH = 2 * SECOND;
const RECENTLY = 90 * SECOND;

const unknown = (detail: string, expected?: boolean): Inconclusive => ({ state: 'UNKNOWN', detail, expected });

const unanswered = (seen: Snapshot, reason: string): Inconclusive =>
  unknown(say.noAnswerFromTelegram(reason), seen.isTelegramDown);

/** Silence is the poller's fault only while Telegram answers, and has for a while. */
function unlessExcused(seen: Snapshot, finding: Finding, silentSince: number): Finding | Inconclusive {
  const { bot, clock, countFrom, poller, session } = seen;
  if (bot?.kind === 'unreachable') return unanswered(seen, bot.reason);
  if (clock.now - countFrom < session.settings.poll_silence) return unknown(say.SETTLING, true);
  if (poller?.link?.unproven) return { state: 'STARTING', detail: say.RECONNECTING };
  const since = Math.max(silentSince, countFrom);
  const mayBeWaiting = poller?.state !== 'T' && !poller?.link?.blocked && clock.now - since < LONGEST_BACKOFF;
  return { ...finding, since, notBefore: mayBeWaiting ? since + LONGEST_BACKOFF : undefined };
}

function lastSignOfLife({ heartbeatAt }: Snapshot, link: Link): number {
  return Math.max(link.heardAt, heartbeatAt ?? -Infinity);
}

function conflict(seen: Snapshot): Finding | Inconclusive | undefined {
  const { poller, bot, conversation, clock, claude, openFault } = seen;
  if (poller?.rival) return say.sharedToken(poller.rival);
  const highRate = poller?.link?.highRate;
  if (!highRate || !bot) return undefined;
  const isKnown = openFault === 'POLLER_CONFLICT';
  if (bot.kind !== 'ok') return isKnown ? unanswered(seen, bot.reason) : undefined;
  // A lively chat makes as many requests, but its answers are longer, or they set claude to work.
  const hidesMessages = poller.isOfficial && (claude?.status === undefined || claude.channelSkipped !== undefined);
  if (highRate.answerBytes > bot.headerBytes + (hidesMessages ? LONGEST_AVERAGE_IN_LOOP : LONGEST_EMPTY_ANSWER))
    return undefined;
  const isAtWork = claude?.status === 'busy' || clock.wall - (conversation?.changedWall ?? 0) < RECENTLY;
  return isKnown || (poller.link?.restless && !isAtWork) ? say.conflictLoop(highRate.perMinute) : undefined;
}

function stuckInbox(seen: Snapshot): Finding | Inconclusive | undefined {
  const { poller, bot, queue, clock, session } = seen;
  if (poller && queue && clock.now - queue.oldestAt > session.settings.queue_max_age) {
    return unlessExcused(seen, say.queueStuck(queue.files, clock.now - queue.oldestAt, session), queue.oldestAt);
  }
  const link = poller?.link;
  if (!link || bot?.kind !== 'ok' || !(bot.pending > 0)) return undefined;
  const since = lastSignOfLife(seen, link);
  const patience = Math.min(session.settings.poll_silence, link.waiting ? LONGEST_POLL : Infinity);
  const hasFreshHeartbeat = clock.now - (seen.heartbeatAt ?? -Infinity) < LONGEST_POLL;
  const cannotReceive = poller.state === 'T' || link.blocked || (!link.hasSockets && !hasFreshHeartbeat);
  if (!cannotReceive && clock.now - since <= patience) return undefined;
  return unlessExcused(seen, say.inboxStuck(bot.pending, poller.state === 'T', session), since);
}

function stale(seen: Snapshot): Finding | Inconclusive | undefined {
  const { poller, heartbeatAt, clock, session } = seen;
  if (!poller) return undefined;
  const { poll_silence, mcp_stale_threshold } = session.settings;
  const { link } = poller;
  const heartbeatAge = heartbeatAt === undefined ? undefined : clock.now - heartbeatAt;
  const isBeating = heartbeatAge !== undefined && heartbeatAge <= Math.min(poll_silence, mcp_stale_threshold);
  if (isBeating) return undefined;
  if (!link) return unknown(say.cannotSeeSockets(poller.whyNoLink));

  const since = lastSignOfLife(seen, link);
  if (link.workedAt !== undefined && clock.now - since > poll_silence) {
    return unlessExcused(seen, say.pollerSilent(clock.now - since, poller.state === 'T', session), since);
  }
  if (link.workedAt !== undefined && clock.now - link.workedAt > Math.max(LONGEST_FAILING, poll_silence)) {
    return unlessExcused(seen, say.pollsFailing(clock.now - link.workedAt, session), link.workedAt);
  }
  // Some patched plugins write last_sid only when a message arrives, so sockets in use outweigh it.
  const showsPolling = link.hasConnected && clock.now - link.heardAt <= poll_silence;
  if (heartbeatAge === undefined || heartbeatAge <= mcp_stale_threshold || showsPolling) return undefined;
  return unlessExcused(seen, say.heartbeatOld(heartbeatAge, session), clock.now - heartbeatAge);
}

/** A new poller looks the same whether its first poll will hang or not, so it has yet to end a silence. */
function awaitProof({ openFault, poller, bot, heartbeatAt, clock }: Snapshot): Inconclusive | undefined {
  const link = poller?.link;
  if (!link?.hasSockets || link.hasCompletedPoll || clock.now - (heartbeatAt ?? -Infinity) < LONGEST_POLL)
    return undefined;
  const isDrained = bot?.kind === 'ok' && bot.pending === 0;
  const isUnproven = openFault === 'MCP_STALE' || (openFault === 'STUCK_INBOX' && !isDrained);
  // A poller that has only just started needs a moment to fetch what waits.
  const recheckAt = clock.now - link.heardAt < FIRST_FETCH ? clock.now + FIRST_FETCH : undefined;
  return isUnproven ? { state: 'STARTING', detail: say.RECONNECTING, recheckAt } : undefined;
}

export const LINK_RULES: Rules = {
  TOKEN_REJECTED: (seen) => {
    const { bot, doubted, session } = seen;
    if (bot?.kind === 'rejected') return say.tokenRejected(session);
    // No answer is no sign that an earlier refusal is over.
    return doubted && bot && bot.kind !== 'ok' && unanswered(seen, bot.reason);
  },
  WEBHOOK_SET: ({ bot }) => bot?.kind === 'ok' && bot.hasWebhook && say.WEBHOOK_SET,
  POLLER_CONFLICT: conflict,
  STUCK_INBOX: stuckInbox,
  MCP_STALE: (seen) => stale(seen) ?? awaitProof(seen),
};
