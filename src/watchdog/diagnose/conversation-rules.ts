import type { Topic } from '../../config/faults.ts';
import { toSteady } from '../../system/clock.ts';
import type { Conversation } from '../model/conversation.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Finding, Healthy, Inconclusive } from '../model/verdict.ts';
import * as say from './lexicon/conversation.ts';
import type { Rule, Rules } from './rule.ts';

type ApiError = NonNullable<Conversation['error']>;

function onApiError(matches: RegExp, describe: (error: ApiError, seen: Snapshot) => Finding): Rule {
  return (seen) => {
    const { error } = seen.conversation ?? {};
    if (!error || !matches.test(error.kind)) return undefined;
    return { ...describe(error, seen), since: toSteady(seen.clock, error.wall) };
  };
}

function hasLasted(since: number | undefined, { clock, session }: Snapshot): boolean {
  return since !== undefined && clock.now - since >= session.settings.input_wait;
}

export const CONVERSATION_RULES: Rules = {
  CONTEXT_FULL: onApiError(/^context_full$/, () => say.CONTEXT_FULL),
  API_ERROR: onApiError(/^(?!authentication_failed$|rate_limit$|context_full$)/, ({ kind, text }) =>
    say.apiError(text || kind),
  ),
  NEEDS_INPUT: (seen) => {
    const { waitingSince } = seen;
    const { dialog, waitingFor } = seen.claude ?? {};
    if (dialog) return say.startUpDialog(dialog);
    return hasLasted(waitingSince, seen) && { ...say.waitingForInput(waitingFor), since: waitingSince };
  },
  INPUT_IGNORED: (seen) =>
    hasLasted(seen.queuedSince, seen) && { ...say.inputIgnored(seen.session), since: seen.queuedSince },
  NO_REPLY: ({ conversation, claude }) => {
    const turn = conversation?.turn;
    // While claude is busy, a background agent may yet lead to a reply.
    return turn?.ended && !turn.replied && claude?.status === 'idle' && { ...say.NO_REPLY, key: turn.id };
  },
};

/** What a topic's healthy verdict says beyond its state, such as what proves that its incident is over. */
export function describeHealth(topic: Topic, seen: Snapshot): Partial<Omit<Healthy, 'state'>> | Inconclusive {
  return topic === 'link' && seen.outage && seen.session.hasClaude ? { backlog: { known: false } } : {};
}
