import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import { type Clock, toWall } from '../../system/clock.ts';
import { attempt, listFolder } from '../../system/files.ts';
import { isStopped, type Process, readEnviron, readLink } from '../../system/process.ts';
import { readRegistry } from '../../system/registry.ts';
import { paneAddress, readPane } from '../../terminal/pane.ts';
import { findStartUpDialog } from '../../terminal/screen.ts';
import type { Launch } from '../model/launch.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { showsFlags } from './claude.ts';
import { type ClaudeProcess, flagsToRepeat, resumedConversation, serverName } from './claude-argv.ts';
import { startedAt } from './clock.ts';
import { failureCachedUntil, findMcpLog, readChannelState } from './mcp-log.ts';

export interface Inside extends Pick<Snapshot, 'claude'> {
  /** Absent for a claude that was never meant to be the session's. */
  launch?: Launch;
}

/** Claude Code cuts a longer folder name here, and adds a hash. */
const LONGEST_SLUG = 200;
const slug = (text: string): string => text.replace(/[^a-zA-Z0-9]/g, '-');

function projectFolder(root: string, cwd: string): string {
  const name = slug(cwd);
  const cut =
    name.length > LONGEST_SLUG && listFolder(root).find((each) => each.startsWith(name.slice(0, LONGEST_SLUG)));
  return join(root, cut || name);
}

const CREDENTIALS = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'CLAUDE_CODE_OAUTH_TOKEN',
  'CLAUDE_CODE_USE_BEDROCK',
  'CLAUDE_CODE_USE_VERTEX',
];

/** A 24-bit checksum tells a few keys apart, and is far too short to give one away. */
function accountOf(configDir: string, env: NodeJS.ProcessEnv): string {
  const credentials = CREDENTIALS.flatMap((name) => (env[name] ? `${name}=${env[name]}` : [])).join();
  const checksum = Buffer.from(credentials).reduce((sum, byte) => (sum * 257 + byte) % 16_777_213, 0);
  return credentials ? `${configDir}#${checksum.toString(16)}` : configDir;
}

/** What Claude Code's own files say of this claude. None is a documented interface, so each may fail by itself. */
export async function lookInsideClaude(
  session: Session,
  claude: ClaudeProcess,
  poller: Process | undefined,
  memory: SessionMemory,
  clock: Clock,
): Promise<Inside> {
  const env = attempt(() => readEnviron(claude.pid)) ?? {};
  const claudeDir = env.CLAUDE_CONFIG_DIR || session.settings.claude_config_dir;
  const server = session.settings.server ?? serverName(claude.args);
  const registry = readRegistry(claudeDir, claude);
  const { status, waitingFor, sessionId } = registry ?? {};
  const cwd = registry?.cwd ?? attempt(() => readLink(claude.pid, 'cwd'));
  const byKernel = toWall(clock, startedAt(claude, clock));
  // The registry's time outlasts a clock step. But once the old lines are behind us, a step back must not hide new ones.
  const startWall = Math.min(registry?.startedAt ?? byKernel, memory.conversation ? byKernel : Infinity);

  if (cwd && poller) {
    memory.mcpLog ??= attempt(() => {
      const cache = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'claude-cli-nodejs');
      // The poller keeps the id that the conversation had before any /clear, and so do the log's lines.
      const ids = [sessionId, readEnviron(poller.pid).CLAUDE_CODE_SESSION_ID].flatMap((id) => id || []);
      return findMcpLog(join(projectFolder(cache, cwd), `mcp-logs-${slug(server)}`), ids, startWall);
    });
  }
  const { mcpLog } = memory;
  const transcript =
    cwd && sessionId && attempt(() => join(projectFolder(join(claudeDir, 'projects'), cwd), `${sessionId}.jsonl`));
  const pane = poller || registry || isStopped(claude) ? undefined : await readPane(claude);

  const channel = mcpLog ? attempt(() => readChannelState(mcpLog, startWall)) : undefined;
  const channelSkipped = channel?.state === 'skipped' ? channel.reason : undefined;
  // There is no transcript before the first input, and --resume fails without one.
  const resumable = transcript && existsSync(transcript) ? sessionId : undefined;
  const launch = {
    cwd,
    conversation: sessionId ? resumable : resumedConversation(claude.args),
    flags: [
      ...(sessionId ? [] : claude.args.filter((arg) => /^(-c|--continue)$/.test(arg))),
      ...flagsToRepeat(claude.args),
    ],
    server,
    claudeConfigDir: env.CLAUDE_CONFIG_DIR,
    pane: paneAddress(env),
  };

  return {
    claude: {
      ...claude,
      status,
      waitingFor,
      statusWall: registry?.statusUpdatedAt,
      startWall,
      configDir: claudeDir,
      account: accountOf(claudeDir, env),
      channel: channel?.state,
      transcript,
      server,
      mcpLog,
      conversationId: sessionId,
      dialog: pane && findStartUpDialog(pane.screen),
      channelSkipped,
      failureCachedUntil: poller ? undefined : failureCachedUntil(claudeDir, server, clock.wall),
    },
    launch: channelSkipped !== undefined && !showsFlags(claude) ? undefined : launch,
  };
}
