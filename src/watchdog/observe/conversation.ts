import { attempt } from '../../system/files.ts';
import type { ConversationFacts } from '../model/conversation.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { anchor } from './clock.ts';
import { followTranscript } from './transcript.ts';

/** Reads what the session's transcript has gained, and updates its memory in place. */
export async function observeConversation(
  { claude, clock }: Snapshot,
  memory: SessionMemory,
): Promise<ConversationFacts> {
  if (!claude) return {};
  const { transcript, startWall, status, statusWall } = claude;
  if (transcript) memory.conversation = attempt(() => followTranscript(memory.conversation, transcript, startWall));
  const { conversation } = memory;
  memory.waiting = anchor(memory.waiting, status === 'waiting' ? statusWall : undefined, clock);
  // Input waits rightly during a turn, so it counts as ignored only from when claude went idle.
  const [firstQueued] = status === 'idle' ? (conversation?.queuedWall ?? []) : [];
  memory.queued = anchor(memory.queued, firstQueued && Math.max(firstQueued, statusWall ?? 0), clock);
  return { conversation, waitingSince: memory.waiting?.at, queuedSince: memory.queued?.at };
}
