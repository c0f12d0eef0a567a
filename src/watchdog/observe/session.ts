import { readToken } from '../../config/channel.ts';
import type { Clock } from '../../system/clock.ts';
import { attempt } from '../../system/files.ts';
import { isSame, type Process, readEnviron, socketInode, socketInodes } from '../../system/process.ts';
import { readSockets } from '../../system/sockets.ts';
import type { Poller, ProcessFacts } from '../model/processes.ts';
import type { Candidate } from './candidates.ts';
import { configDirOf, findClaudeAlive, findClaudes } from './claude.ts';
import { type ClaudeProcess, hidesFlags, isJob, isListener, telegramChannel } from './claude-argv.ts';
import { startedAt } from './clock.ts';
import { lookInsideClaude } from './inside-claude.ts';
import { updateLaunch } from './launch.ts';
import type { Surroundings } from './no-claude.ts';
import { findPollerWithoutPidFile, isOfficialPlugin } from './poller.ts';
import type { SessionProcesses } from './processes.ts';
import { findWorker } from './worker.ts';

/** Files are stamped by a coarser clock than the one that process starts are worked out from. */
const STAMP_SLACK_MS = 30;

/** A poller that was reparented still shares its stdin with its claude. */
function claudeOnStdin(poller: Process, candidates: Candidate[]): ClaudeProcess | undefined {
  const stdin = candidates.length > 0 && attempt(() => socketInode(poller.pid, 0));
  if (!stdin) return undefined;
  const sockets = readSockets([stdin]);
  const peer = sockets.ok && sockets.unix.get(stdin)?.peer;
  return peer ? candidates.find(({ pid }) => attempt(() => socketInodes(pid))?.includes(peer)) : undefined;
}

function rememberClaude(claude: ClaudeProcess, own: SessionProcesses, clock: Clock): void {
  const { memory, writtenAt = -Infinity, holder, remembered } = own;
  const known = isSame(claude, memory.claude) ? memory.claude : undefined;
  if (!known) memory.mcpLog = undefined;
  const isHolder = isSame(claude, holder);
  memory.claude = {
    ...known,
    pid: claude.pid,
    start: claude.start,
    hadPoller: Boolean(known?.hadPoller) || isHolder || writtenAt > startedAt(claude, clock) - STAMP_SLACK_MS,
    isProven: isHolder || isSame(claude, remembered),
  };
  Object.assign(memory, { copyOf: undefined, isInContainer: undefined });
}

function lookForWorker(claude: ClaudeProcess, own: SessionProcesses): void {
  if (isSame(claude, own.holder)) return;
  const env = attempt(() => readEnviron(claude.pid));
  own.worker = findWorker(claude, configDirOf(env, own.session));
  if (isSame(own.worker, own.holder)) own.holder = claude;
}

/** bot.pid is required only of a claude whose poller has written one. */
function lookForPollerUnder(claude: ClaudeProcess, own: SessionProcesses, clock: Clock): void {
  const { memory } = own;
  if (memory.claude?.hadPoller && !memory.poller?.withoutPidFile) return;
  const poller = findPollerWithoutPidFile(own.worker ?? claude);
  if (poller) {
    Object.assign(own, { poller, holder: claude, absence: undefined });
    rememberClaude(claude, own, clock);
  } else if (own.absence?.why === 'no-file' && !memory.poller && telegramChannel(claude.args)?.startsWith('server:')) {
    own.absence = { why: 'unidentified' };
  }
}

async function describeClaude(
  process: ClaudeProcess,
  own: SessionProcesses,
  around: Surroundings,
): Promise<ProcessFacts> {
  const { session, memory, holder, launch: last } = own;
  const poller = holder && !isSame(process, holder) ? undefined : own.poller;
  const running = await lookInsideClaude(session, { process, poller, worker: own.worker }, memory, around.clock);
  const { claude } = running;
  // An exit can take long, and the owner's last keys are evidence only at its start.
  if (claude.isExiting) await (await import('./no-claude.ts')).rememberExit(own, around);
  else memory.exit = undefined;

  // A worker whose terminal has been closed carries on, and shows nothing of how the session was started.
  if (isJob(process)) return { claude: { ...claude, worker: process }, launch: last };
  const showsChannel = isListener(process);
  // The command line of a process that is dying reads as empty, so the one that was recorded counts.
  const hasOtherFlags = !isSame(process, last?.claude) && !showsChannel && !hidesFlags(process);
  claude.lacksChannelFlag = hasOtherFlags && telegramChannel(last?.flags ?? []) !== undefined;
  if (claude.lacksChannelFlag || (!showsChannel && claude.channel === 'skipped')) return { claude, launch: last };

  const launch = { ...(await updateLaunch(last, running)), dir: session.dir };
  const env = poller && attempt(() => readEnviron(poller.pid));
  // The environment of a process that is exiting reads as empty.
  if (env?.PATH || env?.HOME) {
    launch.token = env.TELEGRAM_BOT_TOKEN || undefined;
    session.token = launch.token ?? attempt(() => readToken(session.dir));
  } else if (!poller) {
    launch.token ??= running.env.TELEGRAM_BOT_TOKEN || last?.token;
    session.token = launch.token ?? session.token;
  }
  return { claude, launch };
}

/** Finds the session's claude and poller, and updates its memory in place. The poller's traffic is judged afterwards. */
export async function lookAtSession(own: SessionProcesses, around: Surroundings): Promise<ProcessFacts> {
  const { session, memory } = own;
  const { clock, all, found, lastRestart } = around;
  let facts: ProcessFacts = {};
  if (session.hasClaude) {
    const claimed = all.flatMap((other) => (other === own ? [] : ((other.remembered ?? other.holder)?.pid ?? [])));
    const candidates = around.candidates.filter(({ pid, isInContainer }) => !isInContainer && !claimed.includes(pid));
    own.holder ??= own.poller && claudeOnStdin(own.poller, candidates);
    const clues = { ...own, candidates, rememberedDouble: findClaudeAlive(memory.double) };
    const { own: claude, double } = findClaudes(session, clues);
    memory.double = double && { pid: double.pid, start: double.start };
    if (claude) {
      lookForWorker(claude, own);
      rememberClaude(claude, own, clock);
      if (!own.poller) lookForPollerUnder(claude, own, clock);
    }
    facts = {
      double,
      ...(await (claude
        ? describeClaude(claude, own, around)
        : import('./no-claude.ts').then(({ explainNoClaude }) => explainNoClaude(own, around)))),
    };
  }

  const { claude, supervisor } = facts;
  const { poller, holder, absence } = own;
  if (!poller) {
    const { findStartReason } = await import('./starting.ts');
    const starting = findStartReason({
      session,
      clock,
      memory,
      claude: claude?.worker ?? claude,
      supervisor,
      found,
      lastRestart,
    });
    return { ...facts, absence, starting };
  }
  const isOfficial = isOfficialPlugin(attempt(() => readEnviron(poller.pid)) ?? {});
  const thief = claude && holder && !isSame(claude, holder) ? holder.pid : undefined;
  const described: Poller = { ...poller, isOfficial, thief };
  return { ...facts, poller: described };
}
