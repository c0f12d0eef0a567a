import { SECOND } from '../../system/duration.ts';
import { type Link, RACING_PER_MINUTE } from '../model/link.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Finding, Inconclusive } from '../model/verdict.ts';
import * as say from './lexicon/link.ts';

/** Telegram holds a repeated 409 for 3 s, so no poll in a conflict waits for much more than twice that. */
export const LONGEST_POLL_IN_CONFLICT = 7 * SECOND;
/** A 409 is about 180 bytes beyond its headers. An answer that carries a message is longer. */
const LONGEST_REFUSAL = 210;
/** The plugin adds short calls to both. The average is then up to 120 bytes in a 409 loop, and over 150 in a chat. */
const LONGEST_AVERAGE_IN_LOOP = 135;
const RECENT_WORK = 90 * SECOND;
/** A poller that gets server errors pauses for 3 s after each. */
const MOST_RETRIES_PER_MINUTE = 25;
const SHORT_LOOK = 1.5 * SECOND;
/** Long enough for the second look to find an undisturbed poll older than any in a conflict. */
const LONG_LOOK = 10 * SECOND;

/** Claude is at work, or messages could be arriving with no sign of them in claude's files. */
function mayBeChatting({ poller, claude, conversation, clock }: Snapshot): boolean {
  const hidesMessages = poller?.isOfficial && (claude?.status === undefined || claude.channelSkipped !== undefined);
  return hidesMessages || claude?.status === 'busy' || clock.wall - (conversation?.changedWall ?? 0) < RECENT_WORK;
}

/** Its many answers are too short to hold messages, and come faster than retries after server errors. */
function isLooping(seen: Snapshot, { perMinute, answerBytes }: NonNullable<Link['highRate']>): boolean {
  const { bot, poller } = seen;
  if (bot?.kind !== 'ok' || (!poller?.link?.awaitsAnswer && perMinute <= MOST_RETRIES_PER_MINUTE)) return false;
  return answerBytes <= bot.headerBytes + (mayBeChatting(seen) ? LONGEST_AVERAGE_IN_LOOP : LONGEST_REFUSAL);
}

/** Another session has the same token, or polls keep ending early with no message. */
export function conflict(seen: Snapshot): Finding | Inconclusive | undefined {
  const { poller, clock, openFault } = seen;
  if (poller?.rival) return { ...say.sharedToken(poller.rival), settle: LONG_LOOK };
  if (!poller?.link) return undefined;
  const { poll, heardAt, highRate, measuringSince } = poller.link;
  // A look can fall between an answer and the next request.
  const pollAge = clock.now - (poll?.sentAt ?? heardAt);
  if (pollAge >= (poll ? LONGEST_POLL_IN_CONFLICT : SECOND)) return undefined;
  if (highRate && isLooping(seen, highRate)) {
    const isRacing = highRate.perMinute >= RACING_PER_MINUTE && pollAge < SECOND;
    return { ...say.conflictLoop(highRate.perMinute), settle: isRacing ? SHORT_LOOK : LONG_LOOK };
  }
  if (measuringSince === undefined || openFault === 'POLLER_CONFLICT') return undefined;
  return { ...say.MEASURING, recheckAt: clock.now + Math.max(SHORT_LOOK, clock.now - measuringSince) };
}
