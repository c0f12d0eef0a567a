import type { Session } from '../../config/sessions.ts';
import type { Clock } from '../../system/clock.ts';
import { attempt } from '../../system/files.ts';
import { isSame, type Process, readEnviron, socketInode, socketInodes } from '../../system/process.ts';
import type { Found } from '../../system/process-search.ts';
import type { SocketTable } from '../../system/sockets.ts';
import type { Launch } from '../model/launch.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Poller } from '../model/processes.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Subject } from '../model/state.ts';
import type { Candidate } from './candidates.ts';
import { lookInChannelFolder } from './channel-folder.ts';
import { claudeAbove, ownClaude, rememberedClaude, showsFlags } from './claude.ts';
import type { ClaudeProcess } from './claude-argv.ts';
import { startedAt } from './clock.ts';
import { lookInsideClaude } from './inside-claude.ts';
import { observeLink } from './link.ts';
import { findPoller, isOfficialPlugin, type PollerLookup } from './poller.ts';
import { findStartReason } from './starting.ts';

/** What bot.pid and memory lead to, before any search by name. */
export interface SessionProcesses extends PollerLookup {
  session: Session;
  memory: SessionMemory;
  remembered?: ClaudeProcess;
  holder?: ClaudeProcess;
  /** Undefined when the poller's files may not be read. */
  inodes?: number[];
}

/** What was gathered once for all sessions. */
export interface Surroundings {
  clock: Clock;
  sockets: SocketTable | string;
  found: Found[];
  candidates: Candidate[];
  lastRestart: Subject['lastRestart'];
}

/** Files are stamped by a coarser clock than the one that process starts are worked out from. */
const STAMP_SLACK_MS = 30;

export function findProcesses(session: Session, memory: SessionMemory, clock: Clock): SessionProcesses {
  const lookup = findPoller(session.dir, memory.poller, clock);
  const { poller } = lookup;
  const trail = { ...lookup, session, memory, inodes: poller && attempt(() => socketInodes(poller.pid)) };
  if (!session.hasClaude) return trail;
  const holder = poller && claudeAbove(poller, session.settings.claude_config_dir);
  return { ...trail, remembered: rememberedClaude(memory), holder };
}

function describePoller(
  poller: Process,
  { session, memory, inodes }: SessionProcesses,
  { clock, sockets }: Surroundings,
): Poller {
  const isNew = !isSame(poller, memory.poller);
  Object.assign(memory, { poller: { pid: poller.pid, start: poller.start }, graceFrom: undefined });
  memory.pollerSeenAt = clock.now;
  const isOfficial = isOfficialPlugin(attempt(() => readEnviron(poller.pid)) ?? {});
  return {
    ...poller,
    isOfficial,
    ...observeLink({ session, poller, isNew, isOfficial, inodes, sockets }, memory, clock),
  };
}

/** A poller that was reparented still shares its stdin with its claude. */
function claudeOnStdin(poller: Process, { sockets, candidates }: Surroundings): ClaudeProcess | undefined {
  if (candidates.length === 0 || typeof sockets === 'string') return undefined;
  const peer = sockets.unix.get(attempt(() => socketInode(poller.pid, 0)) ?? 0)?.peer;
  return peer ? candidates.find(({ pid }) => attempt(() => socketInodes(pid))?.includes(peer)) : undefined;
}

function rememberClaude(
  claude: ClaudeProcess,
  { memory, writtenAt, holder, remembered }: SessionProcesses,
  clock: Clock,
): void {
  const isKnown = isSame(claude, memory.claude);
  if (!isKnown) Object.assign(memory, { conversation: undefined, mcpLog: undefined });
  const wroteBotPid = (writtenAt ?? -Infinity) > startedAt(claude, clock) - STAMP_SLACK_MS;
  const hadPoller = Boolean((isKnown && memory.claude?.hadPoller) || wroteBotPid);
  memory.claude = {
    pid: claude.pid,
    start: claude.start,
    showsFlags: showsFlags(claude),
    hadPoller,
    isProven: isSame(claude, holder) || isSame(claude, remembered),
  };
}

/** Completes the picture of one session, and updates its memory in place. */
export async function lookAtSession(
  trail: SessionProcesses,
  around: Surroundings,
): Promise<Omit<Snapshot, 'session' | 'clock' | 'countFrom'> & { launch?: Launch }> {
  const { session, memory, remembered, absence } = trail;
  const { clock, candidates, found, lastRestart } = around;
  const holder = trail.holder ?? (trail.poller && claudeOnStdin(trail.poller, around));
  const holderIsRestart = Boolean(
    holder &&
      remembered &&
      lastRestart &&
      startedAt(remembered, clock) < lastRestart.at &&
      startedAt(holder, clock) > lastRestart.at,
  );
  const claude = session.hasClaude
    ? ownClaude(session, { memory, remembered, holder, holderIsRestart, candidates })
    : undefined;
  if (claude) rememberClaude(claude, { ...trail, holder }, clock);

  const poller = trail.poller && describePoller(trail.poller, trail, around);
  if (poller && claude && holder && !isSame(claude, holder)) poller.thief = holder.pid;
  return {
    poller,
    absence,
    starting: poller ? undefined : findStartReason({ session, clock, memory, claude, found, lastRestart }),
    ...lookInChannelFolder(session, memory, clock),
    ...(claude && (await lookInsideClaude(session, claude, poller?.thief ? undefined : poller, memory, clock))),
  };
}
