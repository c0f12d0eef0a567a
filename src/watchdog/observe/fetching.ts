import { SECOND } from '../../system/duration.ts';
import { isStopped } from '../../system/process.ts';
import type { Snapshot } from '../model/snapshot.ts';

/** The plugin's long poll is answered after 30 s at the latest. */
const LONGEST_SILENCE = 45 * SECOND;

/** Whether a poller takes what Telegram holds for the session's bot. */
export function isFetching({ poller, clock }: Snapshot): boolean {
  if (!poller || isStopped(poller)) return false;
  const { link } = poller;
  return !link || (!link.blocked && !link.isOverdue && clock.now - link.heardAt <= LONGEST_SILENCE);
}

/** Whether a poller takes messages that do not reach this session's claude. */
export function isLeaking({ poller, claude }: Snapshot): boolean {
  return poller !== undefined && (!claude || poller.thief !== undefined || claude.channelSkipped !== undefined);
}

/** A poller that the snapshot does not show may be using the session's token, and a look at the backlog would disturb it. */
export function mayHaveUnseenPoller({ poller, copyOf, isInContainer, absence }: Snapshot): boolean {
  const isElsewhere = copyOf !== undefined || isInContainer === true;
  return !poller && (isElsewhere || absence?.why === 'unidentified' || absence?.why === 'copied');
}

export const isDown = (seen: Snapshot): boolean => !isFetching(seen) || isLeaking(seen);
