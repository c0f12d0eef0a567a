import { HOUR, MINUTE, SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { findAlive } from '../system/process.ts';
import { type RegistryEntry, readRegistry } from '../system/registry.ts';
import type { Card } from './card.ts';
import type { Interruption, Origin } from './event.ts';

/** Claude's process and registry entry. They are needed because no hook fires on kill -9, on Esc, or when an approval is given. */
export interface ClaudeStatus extends RegistryEntry {
  isGone?: boolean;
}

export type AwaitedInput = 'approval' | 'answer';

export function observeClaude({ claude, claudeDir }: Origin): ClaudeStatus {
  if (!claude) return {};
  return attempt(() => (findAlive(claude) ? readRegistry(claudeDir, claude) : { isGone: true })) ?? {};
}

export function isWorking({ status }: ClaudeStatus): boolean {
  return status === 'busy' || status === 'waiting';
}

/** Why an open card will get no Stop event, or undefined while it may. The waits allow for late hooks. */
export function interruptionOf(
  card: Card,
  claude: ClaudeStatus,
  lastEventAt: number,
  now: number,
): Interruption | undefined {
  if (claude.isGone) return now - lastEventAt > SECOND ? 'exited' : undefined;
  if (isWorking(claude)) return undefined;
  if (claude.status !== 'idle' && claude.status !== 'shell') return now - lastEventAt > 2 * HOUR ? 'lost' : undefined;
  const since = claude.statusUpdatedAt ?? card.startedAt;
  // A status from before the prompt, or one that ignores background agents, may be wrong, so it must last longer.
  const wait = since < card.startedAt || card.stopped ? MINUTE : 3 * SECOND;
  return now - Math.max(since, lastEventAt) > wait ? 'idle' : undefined;
}

export function waitingOf(
  { ask }: Card,
  { status, waitingFor, statusUpdatedAt = 0 }: ClaudeStatus,
): AwaitedInput | undefined {
  if (status === 'waiting') return waitingFor === 'permission prompt' ? 'approval' : 'answer';
  if (!ask || (status && statusUpdatedAt > ask.at)) return undefined;
  return ask.tool === 'AskUserQuestion' ? 'answer' : 'approval';
}
