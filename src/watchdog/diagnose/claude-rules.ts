import type { Conversation } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { toSteady } from '../model/state.ts';
import type { Finding } from '../model/verdict.ts';
import * as say from './lexicon.ts';
import type { Rule } from './rule.ts';

type ApiError = NonNullable<Conversation['error']>;

export function limitHasReset({ conversation, clock }: Snapshot): boolean {
  return conversation?.error?.kind === 'rate_limit' && clock.wall >= (conversation.error.resetsWall ?? Infinity);
}

function onApiError(matches: RegExp, describe: (error: ApiError, seen: Snapshot) => Finding): Rule[1] {
  return (seen) => {
    const { error, lastAnswerWall } = seen.conversation ?? {};
    if (!error || !matches.test(error.kind) || limitHasReset(seen)) return undefined;
    const answeredAt = lastAnswerWall && toSteady(seen.clock, lastAnswerWall);
    return { ...describe(error, seen), since: toSteady(seen.clock, error.wall), answeredAt };
  };
}

function hasLasted(since: number | undefined, { clock, session }: Snapshot): boolean {
  return since !== undefined && clock.now - since >= session.settings.input_wait;
}

export const CLAUDE_RULES: Rule[] = [
  ['LOGIN_EXPIRED', onApiError(/^authentication_failed$/, () => say.LOGIN_EXPIRED)],
  ['USAGE_LIMIT', onApiError(/^rate_limit$/, ({ resetsWall }, { clock }) => say.usageLimit(resetsWall, clock.wall))],
  ['CONTEXT_FULL', onApiError(/^context_full$/, () => say.CONTEXT_FULL)],
  [
    'API_ERROR',
    onApiError(/^(?!authentication_failed$|rate_limit$|context_full$)/, ({ kind, text }) => say.apiError(text || kind)),
  ],
  [
    'NEEDS_INPUT',
    (seen) => {
      const { dialog, waitingFor, waitingSince } = seen.claude ?? {};
      if (dialog) return say.startUpDialog(dialog);
      return hasLasted(waitingSince, seen) && { ...say.waitingForInput(waitingFor), since: waitingSince };
    },
  ],
  ['CHANNEL_OFF', ({ claude }) => claude?.channelSkipped !== undefined && say.channelOff(claude.channelSkipped)],
  ['ACCESS_LOST', ({ accessLost, session }) => accessLost && say.accessLost(session)],
  [
    'INPUT_IGNORED',
    (seen) => hasLasted(seen.queuedSince, seen) && { ...say.inputIgnored(seen.session), since: seen.queuedSince },
  ],
  [
    'NO_REPLY',
    ({ conversation, claude }) => {
      const turn = conversation?.turn;
      // While claude is busy, a background agent may yet lead to a reply.
      return turn?.ended && !turn.replied && claude?.status === 'idle' && { ...say.NO_REPLY, key: turn.id };
    },
  ],
];
