import { faultsOf, type Topic } from '../../config/faults.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Inconclusive, Verdict } from '../model/verdict.ts';
import { CONVERSATION_RULES, describeHealth } from './conversation-rules.ts';
import * as say from './lexicon/general.ts';
import { awaitPolling } from './link-recovery.ts';
import { LINK_RULES } from './link-rules.ts';
import { PROCESS_RULES } from './process-rules.ts';
import type { Rules } from './rule.ts';

const RULES: Rules = {
  ...PROCESS_RULES,
  ...LINK_RULES,
  ...CONVERSATION_RULES,
  ACCESS_LOST: ({ accessLost, session }) => accessLost && say.accessLost(session),
};

/** The first of the topic's faults that applies. A rule that cannot tell lets the later ones be tried. */
export function diagnose(seen: Snapshot, topic: Topic = 'link'): Verdict {
  if (seen.failure !== undefined) return { state: 'UNKNOWN', detail: say.lookFailed(seen.failure) };
  let unknown: Inconclusive | undefined;
  for (const fault of faultsOf(topic)) {
    const answer = !seen.session.off.includes(fault) && RULES[fault]?.(seen);
    if (!answer) continue;
    if (!('state' in answer)) return { ...answer, state: fault };
    if (answer.state !== 'UNKNOWN') return answer;
    unknown ??= answer;
  }
  const health = unknown ?? (topic === 'link' ? awaitPolling(seen) : undefined) ?? describeHealth(topic, seen);
  if ('state' in health) return health;
  const detail = topic === 'link' ? say.healthy(seen) : '';
  const proof = topic === 'access' ? say.ACCESS_IS_BACK : undefined;
  return { state: 'HEALTHY', detail, conversationId: seen.claude?.conversationId, proof, ...health };
}
