import type { HostFault } from '../../config/fault-names.ts';
import type { HostSnapshot, Snapshot } from '../model/snapshot.ts';
import type { Doubt, Finding, Hindrance, Verdict } from '../model/verdict.ts';
import { CLAUDE_RULES, limitHasReset } from './claude-rules.ts';
import * as say from './lexicon.ts';
import { LINK_RULES } from './link-rules.ts';
import { PROCESS_RULES } from './process-rules.ts';

/** Cause before symptom: the first that applies wins. */
const RULES = [...PROCESS_RULES, ...LINK_RULES, ...CLAUDE_RULES];
const PAGE_BYTES = 4096;

export function hindranceIn({ claude, poller }: Snapshot): Hindrance | undefined {
  if (claude?.state === 'T') return { kind: 'waiting' };
  // A frozen claude's status is whatever it was when it froze.
  if (!claude || (poller?.link?.outputUnread && !poller.thief)) return undefined;
  if (claude.status === 'busy' || claude.status === 'shell') return { kind: 'busy' };
  if (claude.status === 'waiting' || claude.dialog) return { kind: 'waiting' };
  return claude.failureCachedUntil ? { kind: 'cached', untilWall: claude.failureCachedUntil } : undefined;
}

export function diagnose(seen: Snapshot): Verdict {
  if (seen.failure !== undefined) return { state: 'UNKNOWN', detail: say.lookFailed(seen.failure) };
  let doubt: Doubt | undefined;
  for (const [state, rule] of RULES) {
    const answer = !seen.session.off.includes(state) && rule(seen);
    if (answer && 'advice' in answer) {
      const isLinkUp = seen.poller && !doubt && CLAUDE_RULES.some(([each]) => each === state);
      return { ...answer, state, hindrance: hindranceIn(seen), isLinkUp };
    }
    if (answer && answer.state === 'STARTING') return answer;
    doubt ??= answer || undefined;
  }
  return (
    doubt ?? {
      state: 'HEALTHY',
      detail: say.healthy(seen),
      conversationId: seen.claude?.conversationId,
      limitHasReset: limitHasReset(seen),
      keepsMessages: !seen.session.hasClaude,
    }
  );
}

export function diagnoseHost(
  { telegram, strays, memory }: HostSnapshot,
  snapshots: Snapshot[],
): Record<HostFault, Verdict> {
  const verdict = (state: HostFault, finding: Finding | false | undefined): Verdict =>
    finding ? { ...finding, state } : { state: 'HEALTHY', detail: '' };
  const largest = (): { name: string; bytes: number }[] =>
    [
      ...snapshots.map(({ session, claude, poller }) => ({
        name: session.name,
        pages: (claude?.rssPages ?? 0) + (poller?.rssPages ?? 0),
      })),
      ...strays.map(({ pid, rssPages }) => ({ name: say.strayName(pid), pages: rssPages })),
    ]
      .filter(({ pages }) => pages > 0)
      .sort((a, b) => b.pages - a.pages)
      .slice(0, 5)
      .map(({ name, pages }) => ({ name, bytes: pages * PAGE_BYTES }));
  return {
    TELEGRAM_DOWN: verdict('TELEGRAM_DOWN', telegram?.down && say.telegramDown(telegram.reason)),
    STRAY_POLLERS: verdict('STRAY_POLLERS', strays.length > 0 && say.strayPollers(strays.map(({ pid }) => pid))),
    LOW_MEMORY: memory
      ? verdict('LOW_MEMORY', memory.isLow && say.lowMemory(memory.availablePercent, largest()))
      : { state: 'UNKNOWN', detail: say.lookFailed('/proc/meminfo'), expected: true },
  };
}
