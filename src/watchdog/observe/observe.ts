import { basename } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import type { Clock } from '../../system/clock.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { describeError } from '../../system/errors.ts';
import { attempt } from '../../system/files.ts';
import { isSame, socketInodes } from '../../system/process.ts';
import { searchProcesses } from '../../system/process-search.ts';
import { readSockets } from '../../system/sockets.ts';
import type { Launch } from '../model/launch.ts';
import type { Memory, SessionMemory } from '../model/memory.ts';
import type { HostSnapshot, Snapshot } from '../model/snapshot.ts';
import { linkIncident, type State } from '../model/state.ts';
import { askAboutBots, markRivals } from './bot.ts';
import type { Candidate } from './candidates.ts';
import { lookInChannelFolder } from './channel-folder.ts';
import { hasRebooted, wasDisturbed } from './clock.ts';
import { observeConversations } from './conversation.ts';
import { readHostMemory } from './host-memory.ts';
import { observeLink } from './link.ts';
import { dropSharedPollers, findProcesses, type SessionProcesses } from './processes.ts';
import { lookAtSession } from './session.ts';
import { findStrays } from './strays.ts';

/** A little under 15 ticks, so that the timer's jitter does not make it 16. */
const FULL_CHECK_INTERVAL = 15 * MINUTE - 10 * SECOND;

export interface Observation {
  snapshots: Snapshot[];
  host: HostSnapshot;
  memory: Memory;
  launches: Record<string, Launch>;
  /** The claudes found by name. Empty when the look needed no search. */
  candidates: Candidate[];
}

export interface Scope {
  /** Ask Telegram and search by name now, without waiting for the next full check. */
  thorough?: boolean;
  /** Look at just this session. */
  only?: string;
}

function keptAcrossBoots({
  owner,
  copyOf,
  isInContainer,
  conversation,
  delivery,
  account,
}: SessionMemory): SessionMemory {
  return { owner, copyOf, isInContainer, conversation, delivery, account };
}

function recall(state: State, sessions: Session[], clock: Clock): Memory {
  const memory = structuredClone(state.memory);
  const isNewBoot = hasRebooted(state.clock, clock);
  const entries = sessions.map(({ name }) => {
    const known = Object.hasOwn(memory.sessions, name) ? memory.sessions[name] : {};
    return [name, isNewBoot ? keptAcrossBoots(known ?? {}) : known];
  });
  const countFrom = wasDisturbed(state.clock, clock) ? clock.now : memory.countFrom;
  return { ...memory, countFrom, sessions: Object.fromEntries(entries) };
}

/** A search by name starts a process, so a look does without it while bot.pid and memory account for the session. */
function needsSearch({ session, memory, poller, remembered, holder }: SessionProcesses): boolean {
  const isNewPoller = !isSame(poller, memory.poller);
  if (!session.hasClaude) return isNewPoller;
  // The poller that was replaced may have stayed behind as a stray.
  return !remembered || (isNewPoller && poller !== undefined && (!holder || isSame(holder, remembered)));
}

/** Judges each poller's traffic, from one reading of all their sockets. */
function observeLinks(snapshots: Snapshot[], { sessions }: Memory, clock: Clock): void {
  const inodesOf = new Map(snapshots.map(({ poller }) => [poller, poller && attempt(() => socketInodes(poller.pid))]));
  const sockets = readSockets([...inodesOf.values()].flatMap((inodes) => inodes ?? []));
  for (const seen of snapshots) {
    const { session, poller } = seen;
    const memory = sessions[session.name];
    if (!poller || !memory) continue;
    const { pid, start, withoutPidFile, isOfficial } = poller;
    const isNew = !isSame(poller, memory.poller);
    Object.assign(memory, { poller: { pid, start, withoutPidFile }, pollerSeenAt: clock.now, graceFrom: undefined });
    try {
      const inodes = inodesOf.get(poller);
      Object.assign(poller, observeLink({ poller, isNew, isOfficial, inodes, sockets }, memory, clock));
    } catch (error) {
      seen.failure = describeError(error);
    }
  }
}

/** Looks at everything and changes nothing. A session that cannot be examined does not stop the others. */
export async function observe(
  settings: Settings,
  sessions: Session[],
  state: State,
  clock: Clock,
  scope: Scope = {},
): Promise<Observation> {
  const memory = recall(state, sessions, clock);
  const thorough = scope.thorough || clock.now - (memory.thoroughAt ?? -Infinity) >= FULL_CHECK_INTERVAL;
  if (thorough) memory.thoroughAt = clock.now;

  const failures = new Map<string, string>();
  const all = dropSharedPollers(
    sessions.flatMap((session) => {
      try {
        if (session.problem) throw new Error(session.problem);
        return findProcesses(session, memory.sessions[session.name] ?? {}, clock);
      } catch (error) {
        failures.set(session.name, describeError(error));
        return [];
      }
    }),
  );
  const isWanted = ({ name }: Session): boolean => (scope.only ?? name) === name;
  const mustSearch = thorough || memory.hadStrays || all.some((each) => isWanted(each.session) && needsSearch(each));
  const scripts = new Set(sessions.map((session) => basename(session.settings.start_script)));
  const found = mustSearch ? await searchProcesses(['claude', 'telegram', 'server.ts', ...scripts]) : [];
  const candidates = mustSearch ? (await import('./candidates.ts')).toCandidates(found) : [];
  const around = { clock, all, found, candidates };

  const launches: Record<string, Launch> = {};
  const lookAt = async (session: Session): Promise<Snapshot> => {
    const { name } = session;
    const { lastRestart } = state.subjects[name] ?? {};
    const incident = linkIncident(state, name);
    const base = {
      session,
      clock,
      countFrom: memory.countFrom ?? 0,
      openFault: incident?.fault,
      outage: incident,
      doubted: memory.sessions[name]?.doubted,
    };
    const own = all.find((each) => each.session === session);
    if (!own) return { ...base, failure: failures.get(name) };
    try {
      const last = JSON.stringify(own.launch);
      const seen = await lookAtSession(own, { ...around, lastRestart });
      // An unchanged launch is saved again only now and then, in case the last save failed.
      if (seen.launch && (thorough || JSON.stringify(seen.launch) !== last)) launches[name] = seen.launch;
      return { ...base, ...seen, ...lookInChannelFolder(session, own.memory, clock) };
    } catch (error) {
      return { ...base, failure: describeError(error) };
    }
  };
  const snapshots = await Promise.all(sessions.filter(isWanted).map(lookAt));
  observeLinks(snapshots, memory, clock);
  markRivals(snapshots);

  // A poller that is shutting down lingers for a moment, so it is its session's until that has a confirmed fault.
  const current = new Set(
    all.flatMap(
      ({ session, poller, memory: known }) =>
        (poller ?? (linkIncident(state, session.name) ? undefined : known.poller))?.pid ?? [],
    ),
  );
  const host: HostSnapshot = {
    strays: mustSearch
      ? findStrays(
          found,
          current,
          sessions.map(({ dir }) => dir),
          settings.claude_config_dir,
        )
      : [],
    memory: attempt(() => readHostMemory(memory.lowMemory ?? false)),
    telegram: await askAboutBots(snapshots, memory, Boolean(thorough || memory.askAll)),
  };
  await observeConversations(snapshots, memory.sessions);
  if (host.telegram?.down) memory.countFrom = clock.now;
  for (const snapshot of snapshots) snapshot.isTelegramDown = host.telegram?.down;
  Object.assign(memory, {
    askAll: snapshots.some(({ bot }) => bot?.kind === 'unreachable'),
    lowMemory: host.memory?.isLow,
    hadStrays: host.strays.length > 0,
  });
  return { snapshots, host, memory, launches, candidates };
}
