import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../system/files.ts';
import { isSame } from '../../system/process.ts';
import { type ConversationFacts, messagesAt, STALLED_AFTER } from '../model/conversation.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { anchor, startedAt } from './clock.ts';
import { isDown, mayHaveUnseenPoller } from './fetching.ts';
import type { Traffic } from './messages.ts';
import { endLimitsThatHaveReset, followLogin, shareProof } from './proof.ts';

/** Input waits rightly during a turn, so it counts as ignored only from when claude went idle. */
function followQueue({ claude, clock }: Snapshot, memory: SessionMemory): number | undefined {
  const { conversation } = memory;
  const [message] = conversation?.showsTaken ? messagesAt(conversation, 'queued') : [];
  const firstWall = claude?.status === 'idle' ? (message?.arrivedWall ?? conversation?.queuedWall[0]) : undefined;
  memory.queued = anchor(memory.queued, firstWall && Math.max(firstWall, claude?.statusWall ?? 0), clock);
  return memory.queued?.at;
}

function lastAgentWrite(transcript: string): number {
  const folder = join(transcript.replace(/\.jsonl$/, ''), 'subagents');
  const files = attempt(() => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
  return files
    .filter((name) => name.endsWith('.jsonl'))
    .reduce((last, name) => Math.max(last, attempt(() => statSync(join(folder, name)).mtimeMs) ?? 0), 0);
}

function followStall({ claude, clock }: Snapshot, memory: SessionMemory): number | undefined {
  const { conversation } = memory;
  const [message] = claude?.status === 'busy' ? messagesAt(conversation, 'queued', 'taken') : [];
  const findStart = (): number | undefined => {
    const stamp = message && Math.max(message.arrivedWall, conversation?.progressWall ?? 0, claude?.statusWall ?? 0);
    memory.stalled = anchor(memory.stalled, stamp, clock);
    return memory.stalled?.at;
  };
  // A conversation can have thousands of agents' files, so they are listed only when nothing else shows progress.
  if (conversation && clock.now - (findStart() ?? Infinity) >= STALLED_AFTER) {
    conversation.progressWall = Math.max(conversation.progressWall ?? 0, lastAgentWrite(conversation.file));
  }
  return findStart();
}

/** A poller that started after the turn did is a new connection, about which that turn says nothing. */
function followTools({ poller, clock }: Snapshot, memory: SessionMemory): number | undefined {
  const { conversation } = memory;
  const gone = anchor(memory.toolsGone, conversation?.toolsGoneWall, clock);
  memory.toolsGone = gone && poller && startedAt(poller, clock) < gone.at ? gone : undefined;
  if (conversation && !memory.toolsGone) conversation.toolsGoneWall = undefined;
  return memory.toolsGone?.at;
}

/** False for an idle session, whose look then loads none of the code that reads transcripts. */
function hasNews({ claude }: Snapshot, { conversation }: SessionMemory): boolean {
  if (!conversation) return claude?.transcript !== undefined;
  const { file, offset, writer } = conversation;
  const hasMoved = claude && (!isSame(claude, writer) || (claude.transcript ?? file) !== file);
  return hasMoved || attempt(() => statSync(file, { throwIfNoEntry: false })?.size ?? 0) !== offset;
}

async function readNews(seen: Snapshot, memory: SessionMemory): Promise<Traffic> {
  if (!hasNews(seen, memory)) return { arrived: [], dropped: [] };
  const { followTranscript } = await import('./transcript.ts');
  const { conversation, ...traffic } = followTranscript(memory.conversation, seen.claude, seen.clock.wall);
  memory.conversation = conversation;
  return traffic;
}

async function observeConversation(seen: Snapshot, memory: SessionMemory): Promise<ConversationFacts> {
  const { claude, clock, failure, session } = seen;
  if (!session.hasClaude) return {};
  if (failure !== undefined) return { conversation: memory.conversation, account: memory.account };
  const traffic = await readNews(seen, memory);
  const { conversation } = memory;
  memory.account = claude?.account ?? memory.account;
  if (conversation) endLimitsThatHaveReset(conversation, clock.wall);
  followLogin(seen, memory);
  const hasDialog = claude?.dialog || claude?.status === 'waiting' || memory.waiting;
  const canFollow = !mayHaveUnseenPoller(seen);
  if (!canFollow) memory.delivery = undefined;
  const hasDelivery = canFollow && (isDown(seen) || traffic.dropped.length > 0 || memory.delivery);
  return {
    conversation,
    account: memory.account,
    queuedSince: followQueue(seen, memory),
    stalledSince: followStall(seen, memory),
    toolsGoneSince: followTools(seen, memory),
    openDialog: hasDialog ? await (await import('./dialog.ts')).followDialog(seen, memory) : undefined,
    backlog: hasDelivery ? await (await import('./delivery.ts')).followDelivery(seen, memory, traffic) : undefined,
  };
}

/** Adds what their transcripts show to the snapshots, and updates the sessions' memory in place. */
export async function observeConversations(
  snapshots: Snapshot[],
  memories: Record<string, SessionMemory>,
): Promise<void> {
  await Promise.all(
    snapshots.map(async (seen) =>
      Object.assign(seen, await observeConversation(seen, memories[seen.session.name] ?? {})),
    ),
  );
  shareProof(memories);
}
