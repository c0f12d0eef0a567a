import { basename } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import type { Clock } from '../../system/clock.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { describeError } from '../../system/errors.ts';
import { attempt } from '../../system/files.ts';
import { isSame } from '../../system/process.ts';
import { searchProcesses } from '../../system/process-search.ts';
import { readSockets } from '../../system/sockets.ts';
import type { Launch } from '../model/launch.ts';
import type { Memory } from '../model/memory.ts';
import type { HostSnapshot, Snapshot } from '../model/snapshot.ts';
import { linkIncident, type State } from '../model/state.ts';
import { askAboutBots, markRivals } from './bot.ts';
import { toCandidates } from './candidates.ts';
import { isSettled } from './claude.ts';
import { hasRebooted, wasDisturbed } from './clock.ts';
import { observeConversation } from './conversation.ts';
import { readHostMemory } from './host-memory.ts';
import { findProcesses, lookAtSession, type SessionProcesses } from './session.ts';
import { findStrays } from './strays.ts';

/** A little under five ticks, so that the timer's jitter does not make it six. */
const FULL_CHECK_INTERVAL = 5 * MINUTE - 10 * SECOND;

export interface Observation {
  snapshots: Snapshot[];
  host: HostSnapshot;
  memory: Memory;
  launches: Record<string, Launch>;
}

export interface Scope {
  /** Ask Telegram and search by name now, not only on the slow beat. */
  thorough?: boolean;
  /** Look at just this session. */
  only?: string;
}

function recall(state: State, sessions: Session[], clock: Clock): Memory {
  const memory = structuredClone(state.memory);
  const isNewBoot = hasRebooted(state.clock, clock);
  const entries = sessions.map(({ name }) => {
    const known = Object.hasOwn(memory.sessions, name) ? memory.sessions[name] : {};
    return [name, isNewBoot ? { owner: known?.owner } : known];
  });
  const countFrom = wasDisturbed(state.clock, clock) ? clock.now : memory.countFrom;
  return { ...memory, countFrom, sessions: Object.fromEntries(entries) };
}

function isUnchanged(trail: SessionProcesses): boolean {
  return isSame(trail.poller, trail.memory.poller) && (!trail.session.hasClaude || isSettled(trail));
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
  const trails = sessions.flatMap((session) => {
    try {
      if (session.problem) throw new Error(session.problem);
      return findProcesses(session, memory.sessions[session.name] ?? {}, clock);
    } catch (error) {
      failures.set(session.name, describeError(error));
      return [];
    }
  });
  const isWanted = ({ name }: Session): boolean => (scope.only ?? name) === name;
  const wanted = trails.filter(({ session }) => isWanted(session));
  const sockets = readSockets(wanted.flatMap(({ inodes }) => inodes ?? []));
  const mustSearch = thorough || memory.hadStrays || !wanted.every(isUnchanged);
  const scripts = new Set(sessions.map((session) => basename(session.settings.start_script)));
  const found = mustSearch ? await searchProcesses(['claude', 'telegram', 'server.ts', ...scripts]) : [];
  const candidates = toCandidates(found);
  const claims = new Map(trails.map(({ session, remembered, holder }) => [(remembered ?? holder)?.pid, session.name]));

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
    const trail = trails.find((each) => each.session === session);
    if (!trail) return { ...base, failure: failures.get(name) };
    try {
      const unclaimed = candidates.filter(({ pid }) => (claims.get(pid) ?? name) === name);
      const seen = await lookAtSession(trail, {
        clock,
        sockets,
        found,
        candidates: unclaimed,
        lastRestart,
      });
      if (seen.launch) launches[name] = seen.launch;
      return { ...base, ...seen };
    } catch (error) {
      return { ...base, failure: describeError(error) };
    }
  };
  const snapshots = await Promise.all(sessions.filter(isWanted).map(lookAt));
  markRivals(snapshots);

  // A poller that is shutting down lingers for a moment, so it is its session's until that has a confirmed fault.
  const current = new Set(
    trails.flatMap(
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
  await Promise.all(
    snapshots
      .filter(({ failure }) => !failure)
      .map(async (seen) =>
        Object.assign(seen, await observeConversation(seen, memory.sessions[seen.session.name] ?? {})),
      ),
  );
  if (host.telegram?.down) memory.countFrom = clock.now;
  for (const snapshot of snapshots) snapshot.isTelegramDown = host.telegram?.down;
  Object.assign(memory, {
    askAll: snapshots.some(({ bot }) => bot?.kind === 'unreachable'),
    lowMemory: host.memory?.isLow,
    hadStrays: host.strays.length > 0,
  });
  return { snapshots, host, memory, launches };
}
