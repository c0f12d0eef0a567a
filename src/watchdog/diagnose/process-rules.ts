import type { Snapshot } from '../model/snapshot.ts';
import type { Inconclusive } from '../model/verdict.ts';
import * as say from './lexicon/processes.ts';
import type { Rules } from './rule.ts';

function asStarting({ starting }: Snapshot): Inconclusive | undefined {
  return starting && { state: 'STARTING', detail: say.STARTING[starting] };
}

export const PROCESS_RULES: Rules = {
  CLAUDE_DEAD: (seen) => seen.session.hasClaude && !seen.claude && (asStarting(seen) ?? say.claudeDead(seen.session)),
  CLAUDE_FROZEN: ({ claude, poller, session }) => {
    if (claude?.state === 'T') return { ...say.claudeStopped(claude.pid), incurable: true };
    return claude && !poller?.thief && poller?.link?.outputUnread && say.claudeFrozen(claude.pid, session);
  },
  POLLER_STOLEN: ({ poller, session }) => poller?.thief !== undefined && say.pollerStolen(poller.thief, session),
  PLUGIN_DEAD: (seen) => {
    const { absence, claude, session, starting, clock } = seen;
    // No plugin starts behind a start-up dialog, so the dialog is what to tell.
    const isBehindDialog = claude?.dialog && !session.off.includes('NEEDS_INPUT');
    // With no claude, this is only a symptom of CLAUDE_DEAD, which must have been turned off.
    if (absence && isBehindDialog) return { state: 'STARTING', detail: say.STARTING.claude };
    if (!absence || (session.hasClaude && !claude)) return undefined;
    if (claude?.failureCachedUntil && claude.status && starting !== 'plugin') {
      return say.pluginSkipped(claude.failureCachedUntil, clock.wall, session);
    }
    return asStarting(seen) ?? say.pluginDead(absence, claude !== undefined, session);
  },
  CHANNEL_OFF: ({ claude }) => claude?.channelSkipped !== undefined && say.channelOff(claude.channelSkipped),
};
