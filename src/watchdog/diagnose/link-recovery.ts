import { SECOND } from '../../system/duration.ts';
import type { Link } from '../model/link.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Inconclusive } from '../model/verdict.ts';
import { LONGEST_POLL_IN_CONFLICT } from './conflict.ts';
import * as say from './lexicon/link.ts';

/** A poller younger than this is about to connect and to fetch what waits, so it is looked at often. */
const JUST_STARTED = 15 * SECOND;
const SHORTEST_PAUSE = SECOND / 4;

function hasRecovered({ openFault, bot, heartbeatAt, clock }: Snapshot, link: Link): boolean {
  const { poll, hasCompletedPoll } = link;
  if (!link.hasConnected) return (heartbeatAt ?? -Infinity) >= link.pollerStartedAt;
  if (!poll) return false;
  if (openFault === 'POLLER_CONFLICT') return clock.now - poll.sentAt >= LONGEST_POLL_IN_CONFLICT;
  // A poll that will hang looks like any other until it is answered.
  if (openFault === 'MCP_STALE') return hasCompletedPoll;
  if (openFault === 'STUCK_INBOX') return bot?.kind === 'ok' && bot.pending === 0;
  return poll.isCertain || hasCompletedPoll;
}

function nextLook({ openFault, clock: { now } }: Snapshot, link: Link): number | undefined {
  const { poll, pollerStartedAt, previousLookAt = -Infinity } = link;
  const age = now - pollerStartedAt;
  const isConflict = openFault === 'POLLER_CONFLICT';
  const needsTime = poll && (isConflict || openFault === 'MCP_STALE');
  if (age < JUST_STARTED && !needsTime) return now + Math.max(SHORTEST_PAUSE, age);
  if (!poll || !isConflict) return poll?.dueAt;
  // A conflict always has a new poll to wait for, so it gets only one extra look for each tick.
  return now - previousLookAt > 2 * LONGEST_POLL_IN_CONFLICT ? poll.sentAt + LONGEST_POLL_IN_CONFLICT : undefined;
}

/** Keeps a link's incident open until its poller has been seen polling again. */
export function awaitPolling(seen: Snapshot): Inconclusive | undefined {
  const { openFault, poller, bot, clock, session } = seen;
  const link = poller?.link;
  if (!openFault || !link || hasRecovered(seen, link)) return undefined;
  if (bot?.kind === 'unreachable') return say.noAnswerFromTelegram(bot.reason, seen.isTelegramDown);
  const isStarting = clock.now - link.pollerStartedAt < session.settings.startup_grace;
  return { state: isStarting ? 'STARTING' : 'UNKNOWN', detail: say.NOT_SEEN_POLLING, recheckAt: nextLook(seen, link) };
}
