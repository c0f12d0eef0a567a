import { statSync } from 'node:fs';
import { claudeDirOf, realPath } from '../../config/channel.ts';
import type { Session } from '../../config/sessions.ts';
import { attempt } from '../../system/files.ts';
import {
  ancestorsOf,
  findAlive,
  isBelow,
  isSame,
  type Process,
  type ProcessId,
  readArgv,
  readEnviron,
} from '../../system/process.ts';
import { type RegistryEntry, readRegistry } from '../../system/registry.ts';
import type { Launch } from '../model/launch.ts';
import type { Double } from '../model/processes.ts';
import type { Candidate } from './candidates.ts';
import { type ClaudeProcess, claudeArguments, hidesFlags, isJob, isListener, telegramChannel } from './claude-argv.ts';
import { LEVELS_TO_POLLER } from './poller.ts';

/** A claude that one of the session's tools runs is at most this far below the session's own. */
const LEVELS_TO_TOOL = 8;

/** The claude that started this poller. None proves nothing: a healthy poller can be reparented to init. */
export function claudeAbove(child: Process, claudeDir: string): ClaudeProcess | undefined {
  for (const ancestor of ancestorsOf(child, LEVELS_TO_POLLER)) {
    const args = claudeArguments(readArgv(ancestor.pid), ancestor.comm);
    if (args || readRegistry(claudeDir, ancestor)) return { ...ancestor, args: args ?? [] };
  }
  return undefined;
}

export function findClaudeAlive(id: ProcessId | undefined): ClaudeProcess | undefined {
  const alive = findAlive(id);
  return alive && { ...alive, args: claudeArguments(readArgv(alive.pid), alive.comm) ?? [] };
}

export function configDirOf(env: NodeJS.ProcessEnv | undefined, { settings }: Session): string {
  return env?.CLAUDE_CONFIG_DIR || env?.HOME ? claudeDirOf(env) : settings.claude_config_dir;
}

/** The shipped start script puts the pid that it becomes in this variable. A wrapper script is claude's parent. */
export function isStartedByWatchdog({ pid, ppid }: Process): boolean {
  return [pid, ppid].includes(Number(attempt(() => readEnviron(pid).MCP_WATCHDOG_STARTED_PID)));
}

export interface Clues {
  /** The session's claude at the last look, if it has held the poller. */
  remembered?: ClaudeProcess;
  /** The second claude at the last look. */
  rememberedDouble?: ClaudeProcess;
  /** The claude that holds the poller. */
  holder?: ClaudeProcess;
  /** Found by name, on this host, and not another session's. */
  candidates: Candidate[];
  /** How the session last ran. */
  launch?: Launch;
}

export interface Claudes {
  own?: ClaudeProcess;
  double?: Double;
}

function registryOf(claude: Process, session: Session): RegistryEntry | undefined {
  return attempt(() => readRegistry(configDirOf(readEnviron(claude.pid), session), claude));
}

/** Among claudes that were started for the session, the owner's comes before ours, and the known before the new. */
function chooseListener(session: Session, listeners: ClaudeProcess[], { remembered, holder }: Clues): Claudes {
  if (listeners.every((each) => isSame(each, listeners[0]))) return { own: listeners[0] };
  // One that waits at a start-up dialog may never get further.
  const running = listeners.filter(
    (each) =>
      (isSame(each, remembered) || isSame(each, holder) || registryOf(each, session)) &&
      !listeners.some((other) => isBelow(each, other, LEVELS_TO_TOOL)),
  );
  const own = running.find((each) => !isStartedByWatchdog(each)) ?? running[0] ?? listeners[0];
  const others = running.filter((each) => !isSame(each, own));
  const other = others.find(isStartedByWatchdog) ?? others[0];
  if (!other) return { own };
  const env = attempt(() => readEnviron(other.pid));
  const double = { ...other, configDir: configDirOf(env, session), isStartedByWatchdog: isStartedByWatchdog(other) };
  return { own, double };
}

/** Every claude starts the plugin, so one that shows no `--channels` is the session's only for one of these reasons. */
function chooseOther(session: Session, clues: Clues, inFolder: Candidate[]): ClaudeProcess | undefined {
  const { remembered, holder, candidates, launch } = clues;
  const hasShownFlags = telegramChannel(launch?.flags ?? []) !== undefined;
  const hasConversation = (claude: ClaudeProcess): boolean =>
    launch?.conversation !== undefined && registryOf(claude, session)?.sessionId === launch.conversation;
  if (remembered) return remembered;
  if (holder && !isJob(holder) && (hidesFlags(holder) || !hasShownFlags)) return holder;
  return (
    (hasShownFlags ? undefined : inFolder.find(hidesFlags)) ??
    candidates.find((each) => hasConversation(each) && (!isJob(each) || registryOf(each, session)?.jobId))
  );
}

/** The claudes that run for this session. Throws when there is none, and one that might be it cannot be examined. */
export function findClaudes(session: Session, clues: Clues): Claudes {
  const dir = realPath(session.dir);
  const uids = [process.getuid?.(), attempt(() => statSync(dir).uid)];
  const candidates = clues.candidates.filter(({ uid }) => uids.includes(uid));
  const inFolder = candidates.filter((each) => each.dir === dir);
  const known = [clues.remembered, clues.holder, clues.rememberedDouble].flatMap((each) => each ?? []);
  const listeners = [...known, ...inFolder].filter(isListener);
  if (listeners.length > 0) return chooseListener(session, listeners, clues);

  const own = chooseOther(session, { ...clues, candidates }, inFolder);
  const unreadable = !own && candidates.find((each) => each.dir === undefined && isListener(each));
  if (unreadable) throw new Error(`may not read /proc/${unreadable.pid}/environ, so cannot tell whose claude that is`);
  return { own };
}
