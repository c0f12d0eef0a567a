import { MINUTE, SECOND } from '../../system/duration.ts';
import { isStopped } from '../../system/process.ts';
import type { Link } from '../model/link.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Finding, Inconclusive } from '../model/verdict.ts';
import { conflict } from './conflict.ts';
import * as say from './lexicon/link.ts';
import type { Rules } from './rule.ts';

/** A poller that got a 429 rightly waits for up to two minutes. */
const LONGEST_BACKOFF = 125 * SECOND;
const LONGEST_FAILING = 5 * MINUTE;
/** A poller that has just started, or has just closed a connection, opens one within this time. */
const TIME_TO_CONNECT = 5 * SECOND;
/** For evidence that no pause of the poller explains. The second look rules out an answer that was on its way. */
const SOON = 2 * SECOND;

type Judgement = Finding | Inconclusive | undefined;

/** Silence is the poller's fault only while Telegram answers, and has done so for a while. */
function blamePoller(seen: Snapshot, finding: Finding, silentSince: number): Judgement {
  const { bot, clock, countFrom, poller, session, openFault } = seen;
  if (bot?.kind === 'unreachable') return say.noAnswerFromTelegram(bot.reason, seen.isTelegramDown);
  // An open incident keeps its own start, since each reconnect of a hung poller shortens the silence.
  const since = openFault ? undefined : Math.max(silentSince, countFrom);
  if (poller && isStopped(poller)) return { ...finding, since, settle: SOON };
  if (clock.now - countFrom < session.settings.poll_silence) return say.SETTLING;
  if (poller?.link?.isOverdue) return { ...finding, since, settle: SOON };
  const backoffEnds = Math.max(silentSince, countFrom) + LONGEST_BACKOFF;
  return { ...finding, since, notBefore: poller?.link?.blocked ? undefined : backoffEnds };
}

function lastSignOfLife({ heartbeatAt }: Snapshot, link: Link): number {
  return Math.max(link.heardAt, link.poll?.sentAt ?? -Infinity, heartbeatAt ?? -Infinity);
}

/** It still talks to Telegram, but has had no poll accepted for minutes. */
function isFailing({ clock, session }: Snapshot, { workedAt = Infinity }: Link): boolean {
  return clock.now - workedAt > Math.max(LONGEST_FAILING, session.settings.poll_silence);
}

function stuckInbox(seen: Snapshot): Judgement {
  const { poller, bot, queue, clock, session, heartbeatAt } = seen;
  if (poller && queue && clock.now - queue.oldestAt > session.settings.queue_max_age) {
    const finding = say.queueStuck(seen, queue.files, clock.now - queue.oldestAt);
    return blamePoller(seen, finding, queue.oldestAt);
  }
  const link = poller?.link;
  if (!link || bot?.kind !== 'ok' || !(bot.pending > 0)) return undefined;
  const since = lastSignOfLife(seen, link);
  const isDisconnected = !link.hasSockets && heartbeatAt === undefined;
  const patience = isDisconnected ? TIME_TO_CONNECT : session.settings.poll_silence;
  const finding = say.inboxStuck(seen, bot.pending, isStopped(poller));
  if (isFailing(seen, link)) return blamePoller(seen, finding, link.workedAt ?? since);
  const isStuck = isStopped(poller) || link.blocked || link.isOverdue || clock.now - since >= patience;
  return isStuck ? blamePoller(seen, finding, since) : undefined;
}

function stale(seen: Snapshot): Judgement {
  const { poller, heartbeatAt, clock, session, countFrom } = seen;
  if (!poller) return undefined;
  const { poll_silence, mcp_stale_threshold } = session.settings;
  const { link } = poller;
  if (isStopped(poller)) return blamePoller(seen, say.pollerStopped(seen), link?.heardAt ?? clock.now);
  const heartbeatAge = clock.now - (heartbeatAt ?? -Infinity);
  if (heartbeatAge <= Math.min(poll_silence, mcp_stale_threshold)) return undefined;
  if (!link) return say.cannotSeeSockets(poller.whyNoLink);

  const since = lastSignOfLife(seen, link);
  const { workedAt } = link;
  if (workedAt !== undefined && clock.now - since >= poll_silence) {
    return blamePoller(seen, say.pollerSilent(seen, clock.now - since), since);
  }
  if (link.isOverdue) return { ...say.POLL_OVERDUE, recheckAt: Math.max(since, countFrom) + poll_silence };
  if (workedAt !== undefined && isFailing(seen, link)) {
    return blamePoller(seen, say.pollsFailing(seen, clock.now - workedAt), workedAt);
  }
  // Some patched plugins write last_sid only when a message arrives, so sockets in use outweigh it.
  const showsPolling = link.hasConnected && clock.now - link.heardAt <= poll_silence;
  if (heartbeatAt === undefined || heartbeatAge <= mcp_stale_threshold || showsPolling) return undefined;
  return blamePoller(seen, say.heartbeatOld(seen, heartbeatAge), heartbeatAt);
}

export const LINK_RULES: Rules = {
  TOKEN_REJECTED: (seen) => {
    const { bot, doubted, isTelegramDown } = seen;
    if (bot?.kind === 'rejected') return { ...say.tokenRejected(seen), settle: SOON };
    // Without an answer, nothing shows that an earlier refusal is over.
    return doubted && bot && bot.kind !== 'ok' && say.noAnswerFromTelegram(bot.reason, isTelegramDown);
  },
  WEBHOOK_SET: ({ bot }) => bot?.kind === 'ok' && bot.hasWebhook && say.WEBHOOK_SET,
  POLLER_CONFLICT: conflict,
  STUCK_INBOX: stuckInbox,
  MCP_STALE: stale,
};
