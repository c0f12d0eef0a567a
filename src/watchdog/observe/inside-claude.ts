import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import { type Clock, toWall } from '../../system/clock.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { attempt, listFolder } from '../../system/files.ts';
import { isSame, isStopped, type Process, readEnviron, readLink } from '../../system/process.ts';
import { readRegistry } from '../../system/registry.ts';
import type { Screen } from '../../terminal/read.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Claude } from '../model/processes.ts';
import { configDirOf } from './claude.ts';
import { type ClaudeProcess, hidesFlags, serverName } from './claude-argv.ts';
import { startedAt } from './clock.ts';
import type { Running } from './launch.ts';
import { failureCachedUntil, findMcpLog, readChannelState } from './mcp-log.ts';

/** Claude Code cuts a longer folder name here, and adds a hash. */
const LONGEST_SLUG = 200;
/** Even on a slow host, a claude that meets no dialog has written its registry file by then. */
const SLOWEST_START = 20 * SECOND;
/** A SessionEnd hook's usual limit is one minute. */
const SLOWEST_EXIT = 1.5 * MINUTE;
const CREDENTIALS = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'CLAUDE_CODE_OAUTH_TOKEN',
  'CLAUDE_CODE_USE_BEDROCK',
  'CLAUDE_CODE_USE_VERTEX',
];

const slug = (text: string): string => text.replace(/[^a-zA-Z0-9]/g, '-');

function projectFolder(root: string, cwd: string): string {
  const name = slug(cwd);
  const cut =
    name.length > LONGEST_SLUG && listFolder(root).find((each) => each.startsWith(name.slice(0, LONGEST_SLUG)));
  return `${root}/${cut || name}`;
}

/** A 24-bit checksum tells a few keys apart, and is far too short to give one away. */
function accountOf(configDir: string, env: NodeJS.ProcessEnv): string {
  const credentials = CREDENTIALS.flatMap((name) => (env[name] ? `${name}=${env[name]}` : [])).join();
  const checksum = Buffer.from(credentials).reduce((sum, byte) => (sum * 257 + byte) % 16_777_213, 0);
  return credentials ? `${configDir}#${checksum.toString(16)}` : configDir;
}

async function findScreen(claude: Claude): Promise<Screen | undefined> {
  const { readScreen } = await import('../../terminal/read.ts');
  const screen = await readScreen(claude);
  return screen.ok ? screen : undefined;
}

/** For a claude that has yet to write its registry file, which it does only after the last start-up dialog. */
async function isBehindDialog(claude: Claude, clock: Clock): Promise<boolean> {
  const screen = await findScreen(claude);
  if (screen?.dialog) return true;
  return clock.now - startedAt(claude, clock) > SLOWEST_START && screen?.input === undefined;
}

/** What Claude Code's own files say of this claude. None is a documented interface, so each may fail by itself. */
export async function lookInsideClaude(
  session: Session,
  { process, poller, worker }: { process: ClaudeProcess; poller?: Process; worker?: Process },
  memory: SessionMemory,
  clock: Clock,
): Promise<Running> {
  const readable = attempt(() => readEnviron(process.pid));
  const env = readable ?? {};
  const configDir = configDirOf(env, session);
  const server = session.settings.server ?? serverName(process.args);
  const ownEntry = readRegistry(configDir, process);
  const registry = worker ? { ...readRegistry(configDir, worker), tmux: ownEntry?.tmux } : ownEntry;
  const cwd = registry?.cwd ?? attempt(() => readLink(process.pid, 'cwd'));
  const transcriptOf = (id: string | undefined): string | undefined =>
    cwd && id && attempt(() => `${projectFolder(join(configDir, 'projects'), cwd)}/${id}.jsonl`);
  // A worker copies the conversation to a file of its own only at its first input.
  const isUncopied = worker && !existsSync(transcriptOf(registry?.sessionId) ?? '');
  const sessionId = (isUncopied ? ownEntry : registry)?.sessionId;
  // After the clock is set back, the kernel's time is the earlier one. After it is set forward, the registry's is.
  const startWall = Math.min(ownEntry?.startedAt ?? Infinity, toWall(clock, startedAt(process, clock)));

  // A new poller may be a worker's, which has a log of its own.
  if (cwd && poller && !(memory.mcpLog && isSame(poller, memory.poller))) {
    memory.mcpLog = attempt(() => {
      const cache = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'claude-cli-nodejs');
      // The poller keeps the id that the conversation had before any /clear, and so do the log's lines.
      const ids = [registry?.sessionId, readEnviron(poller.pid).CLAUDE_CODE_SESSION_ID].flatMap((id) => id || []);
      return findMcpLog(join(projectFolder(cache, cwd), `mcp-logs-${slug(server)}`), ids, startWall);
    });
  }
  const { mcpLog, claude: known } = memory;
  const channel = mcpLog ? attempt(() => readChannelState(mcpLog, startWall)) : undefined;
  const isBare = !registry && !poller;
  if (known) {
    known.exitingFrom = isBare && known.hadRegistry ? (known.exitingFrom ?? clock.now) : undefined;
    known.hadRegistry ||= registry !== undefined;
  }

  const claude: Claude = {
    ...process,
    status: registry?.status,
    waitingFor: registry?.waitingFor,
    statusWall: registry?.statusUpdatedAt,
    startWall,
    configDir,
    account: accountOf(configDir, env),
    transcript: transcriptOf(sessionId),
    server,
    mcpLog,
    conversationId: sessionId,
    worker,
    isInAgentsView: ownEntry?.parkedJobId !== undefined,
    isExiting: clock.now - (known?.exitingFrom ?? -Infinity) < SLOWEST_EXIT,
    channel: channel?.state,
    channelSkipped: channel?.state === 'skipped' ? channel.reason : undefined,
    failureCachedUntil: poller ? undefined : failureCachedUntil(configDir, server, clock.wall),
  };
  if (isStopped(process)) claude.wasSuspendedByHand = (await findScreen(claude))?.isAttended;
  else if (isBare && readable && !known?.hadRegistry && !known?.hadPoller) {
    claude.dialog = await isBehindDialog(claude, clock);
  } else if (poller && !claude.status && hidesFlags(process)) {
    // An older CLI records no status, so only its screen shows a dialog.
    const screen = await findScreen(claude);
    claude.statusWall = screen?.dialog && (memory.waiting?.stamp ?? clock.wall);
    if (screen?.dialog) claude.status = 'waiting';
    else if (screen) memory.waiting = undefined;
  }
  return { process, claude, env, cwd, registry };
}
