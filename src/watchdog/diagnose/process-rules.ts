import { SECOND } from '../../system/duration.ts';
import { isStopped } from '../../system/process.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Inconclusive } from '../model/verdict.ts';
import * as say from './lexicon/processes.ts';
import type { Rule, Rules } from './rule.ts';

/** A crash is certain, and the second look only gives a loop or a unit time to show itself. */
const AFTER_CRASH = SECOND / 4;
/** A debugger or a backup may suspend a process for a moment. */
const AFTER_SUSPENSION = 2 * SECOND;
const LOADING_TIME = 10 * SECOND;
const SOON = 2 * SECOND;

function asStarting({ starting, supervisor, clock }: Snapshot): Inconclusive | undefined {
  // A start-up dialog, or a claude that exits at once, changes no file that would wake a tick.
  const recheckAt = starting === 'boot' ? undefined : (supervisor?.until ?? clock.now + SOON);
  return starting && { state: 'STARTING', detail: say.STARTING[starting], recheckAt };
}

const claudeDead: Rule = (seen) => {
  const { session, claude, exit, supervisor, launch, copyOf, clock } = seen;
  if (claude?.isExiting) return { state: 'UNKNOWN', detail: say.EXITING, expected: true, recheckAt: clock.now + SOON };
  if (claude || !session.hasClaude) return undefined;
  if (copyOf) return say.copiedFolder(copyOf, session);
  if (seen.isInContainer) return { state: 'UNKNOWN', detail: say.IN_CONTAINER };
  const starting = asStarting(seen);
  if (starting) return starting;
  if (seen.isUnitStopped && launch?.unit) return say.unitStopped(launch.unit, session);
  if (exit?.how === 'quit') {
    if (!supervisor) return say.quit(session);
    return { state: 'STARTING', detail: say.quitUnder(supervisor), recheckAt: supervisor.until };
  }
  const isUnsupervisedCrash = exit?.how === 'crash' && !supervisor && !launch?.unit;
  return {
    ...say.claudeDead(session, supervisor),
    settle: isUnsupervisedCrash ? AFTER_CRASH : undefined,
    restartAt: seen.hasOwnScript ? undefined : supervisor?.until,
  };
};

const pluginDead: Rule = (seen) => {
  const { absence, claude, session, starting } = seen;
  // With no claude, or one without the channel, a missing poller is only the symptom of another fault.
  if (!absence || (session.hasClaude && !claude) || claude?.isExiting) return undefined;
  if (claude?.lacksChannelFlag) return { state: 'UNKNOWN', detail: say.LACKS_CHANNEL_FLAG };
  // No plugin starts behind a start-up dialog, and NEEDS_INPUT tells of that.
  if (claude?.dialog && !session.off.includes('NEEDS_INPUT')) return { state: 'STARTING', detail: say.AT_DIALOG };
  if (claude?.failureCachedUntil && claude.status && starting !== 'plugin') {
    return say.pluginSkipped(claude.failureCachedUntil, seen);
  }
  if (absence.why === 'unidentified') return asStarting(seen) ?? { state: 'UNKNOWN', detail: say.POLLER_UNIDENTIFIED };
  return asStarting(seen) ?? say.pluginDead(absence, seen);
};

export const PROCESS_RULES: Rules = {
  CLAUDE_DEAD: claudeDead,
  CLAUDE_FROZEN: ({ claude, poller, session, openFault, clock }) => {
    if (claude && isStopped(claude)) {
      const settle = claude.wasSuspendedByHand ? undefined : AFTER_SUSPENSION;
      return { ...say.claudeSuspended(claude.pid, session), incurable: true, settle };
    }
    if (!claude || poller?.thief || !poller?.link?.outputUnread) return undefined;
    // A claude that is still loading reads its new poller late.
    const isComingUp = !claude.channel || (openFault && openFault !== 'CLAUDE_FROZEN');
    const isLoading = isComingUp && clock.now - poller.link.pollerStartedAt < LOADING_TIME;
    return isLoading
      ? { state: 'STARTING', detail: say.STARTING.plugin, recheckAt: clock.now + SECOND / 2 }
      : say.claudeFrozen(claude.pid, session);
  },
  CLAUDE_DOUBLED: ({ claude, double }) =>
    claude &&
    double && { ...say.claudeDoubled(claude.pid, double), settle: double.isStartedByWatchdog ? SOON : undefined },
  POLLER_STOLEN: (seen) =>
    seen.poller?.thief !== undefined && !seen.claude?.lacksChannelFlag && say.pollerStolen(seen.poller.thief, seen),
  PLUGIN_DEAD: pluginDead,
  CHANNEL_OFF: ({ claude, session, clock }) => {
    if (claude?.channel === 'pending')
      return { state: 'STARTING', detail: say.REGISTERING, recheckAt: clock.now + SOON };
    if (claude?.lacksChannelFlag) return say.lacksChannelFlag(session);
    return claude?.channelSkipped !== undefined && say.channelOff(claude.channelSkipped);
  },
};
