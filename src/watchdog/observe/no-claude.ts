import { readPidFile, readPollerToken, readToken, realPath } from '../../config/channel.ts';
import type { Clock } from '../../system/clock.ts';
import { MINUTE } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';
import { isSame, isSameFolder, namespacePids } from '../../system/process.ts';
import type { Found } from '../../system/process-search.ts';
import { botId } from '../../telegram/client.ts';
import type { ProcessFacts } from '../model/processes.ts';
import type { Subject } from '../model/state.ts';
import { type Candidate, isUsersSession } from './candidates.ts';
import { startedAt } from './clock.ts';
import { findExit, launchAfterCrash } from './exit.ts';
import { isPollerArgv } from './poller.ts';
import type { SessionProcesses } from './processes.ts';
import { findSupervisor } from './supervisor.ts';

/** What was gathered once for all sessions. */
export interface Surroundings {
  clock: Clock;
  all: SessionProcesses[];
  found: Found[];
  candidates: Candidate[];
  lastRestart: Subject['lastRestart'];
}

/** The folder of another session with the same bot, which is the one that runs or that ran last. */
function findOriginal(own: SessionProcesses, { all, candidates }: Surroundings): string | undefined {
  const { session, memory, absence } = own;
  const { token } = session;
  const copiedFrom = absence?.why === 'copied' ? absence.from : undefined;
  if (!token) return copiedFrom ?? memory.copyOf;
  const hasOtherBot = ({ session: other }: SessionProcesses): boolean => botId(other.token ?? token) !== botId(token);
  const twins = all.filter((each) => each !== own && each.session.token && !hasOtherBot(each));
  const usesToken = (dir: string): boolean =>
    dir !== realPath(session.dir) && (readPollerToken(dir) ?? attempt(() => readToken(dir))) === token;
  const running =
    twins.find(({ poller, remembered }) => poller ?? remembered)?.session.dir ??
    candidates.find((each) => isUsersSession(each, session.settings) && usesToken(each.dir))?.dir;
  if (running) return running;
  const hasOwnBotNow = all.some((each) => each.session.dir === memory.copyOf && hasOtherBot(each));
  if (memory.copyOf && !hasOwnBotNow) return memory.copyOf;
  const cameFirst = (twin: SessionProcesses): boolean => Boolean(twin.launch) || all.indexOf(twin) < all.indexOf(own);
  return own.launch ? undefined : twins.find((twin) => !twin.memory.copyOf && cameFirst(twin))?.session.dir;
}

function isContainersVolume({ session }: SessionProcesses, { candidates, found }: Surroundings): boolean {
  const isMounted = ({ pid, dir, isInContainer }: Candidate): boolean =>
    isInContainer && Boolean(dir && isSameFolder(pid, dir, session.dir));
  // Another user's container may not be looked into, but the pid that its poller has there is public.
  const innerPid = Number(readPidFile(session.dir));
  const wrotePidFile = ({ pid, argv }: Found): boolean =>
    isPollerArgv(argv) && isSameFolder(pid, '/', '/') === undefined && namespacePids(pid).slice(1).includes(innerPid);
  return candidates.some(isMounted) || found.some(wrotePidFile);
}

/** Works out how the session's claude ended, once, while the evidence is fresh. */
export async function rememberExit(own: SessionProcesses, { clock, lastRestart }: Surroundings): Promise<void> {
  const { session, memory, launch } = own;
  // The state folder and /dev/shm each name the last claude, and either may have been emptied.
  const claude = memory.claude ?? launch?.claude;
  if (memory.exit || !claude) return;
  const configDir = launch?.claudeConfigDir ?? session.settings.claude_config_dir;
  const how = launch && isSame(launch.claude ?? claude, claude) ? await findExit(claude, configDir, launch) : 'orderly';
  // Whoever asks for a restart in the session's tmux window is typing there too.
  const wasRestarted = lastRestart && clock.now - lastRestart.at < MINUTE && startedAt(claude, clock) < lastRestart.at;
  memory.exit = { how: how === 'quit' && wasRestarted ? 'orderly' : how, at: clock.now };
  if (launch && how === 'crash') own.launch = launchAfterCrash({ ...launch, claude }, configDir);
}

/** Why a session has no claude, and who would start one. Updates its memory in place. */
export async function explainNoClaude(own: SessionProcesses, around: Surroundings): Promise<ProcessFacts> {
  const { session, memory } = own;
  memory.isInContainer ||= isContainersVolume(own, around) || undefined;
  memory.copyOf = memory.isInContainer ? undefined : findOriginal(own, around);
  await rememberExit(own, around);
  const { exit, copyOf, isInContainer } = memory;
  const { launch } = own;
  if (!launch || !exit) return { launch, copyOf, isInContainer };
  const supervision = await findSupervisor(launch, exit.at, around.clock);
  const { scriptKind } = await import('../../config/shipped-script.ts');
  const hasOwnScript = scriptKind(session.settings.start_script) === 'own';
  return { launch, exit, copyOf, isInContainer, hasOwnScript, ...supervision };
}
