import * as z from 'zod/mini';
import type { Process } from '../../system/process.ts';
import type { Launch } from './launch.ts';
import type { Link } from './link.ts';

const number = z.number();
const maybeNumber = z.optional(number);

/** What is remembered about a session's processes. */
export const ProcessMemory = z.object({
  claude: z.optional(
    z.object({ pid: number, start: number, showsFlags: z.boolean(), hadPoller: z.boolean(), isProven: z.boolean() }),
  ),
  poller: z.optional(z.object({ pid: number, start: number })),
  pollerSeenAt: maybeNumber,
  /** When this outage was first taken for a start in progress. */
  graceFrom: maybeNumber,
  mcpLog: z.optional(z.string()),
});

export interface Claude extends Process {
  /** idle, busy, shell or waiting, where the registry says. */
  status?: string;
  waitingFor?: string;
  statusWall?: number;
  /** When it started, in wall time. Older lines in its files are another claude's. */
  startWall: number;
  /** Its config folder, which holds the login and the registry. */
  configDir: string;
  /** The same for claudes that share a login or an API key. It holds no secret. */
  account: string;
  /** The file of its conversation, which exists only after the first input. */
  transcript?: string;
  /** The name that `/mcp` knows the channel's server by. */
  server: string;
  mcpLog?: string;
  conversationId?: string;
  /** The start-up dialog on its pane. */
  dialog?: string;
  /** What its MCP log says of the latest connection's channel. */
  channel?: 'registered' | 'skipped';
  /** Why its MCP log says that it drops channel messages. */
  channelSkipped?: string;
  /** Until this wall time Claude Code will not start the plugin, having seen it fail. */
  failureCachedUntil?: number;
}

export interface Poller extends Process {
  isOfficial: boolean;
  /** It writes no bot.pid, and was found among claude's children. */
  withoutPidFile?: boolean;
  /** Another claude than the session's own started it. */
  thief?: number;
  link?: Link;
  /** Why there is no `link`. */
  whyNoLink?: string;
  /** Another session that polls with the same token. */
  rival?: string;
}

export type PollerAbsence = { why: 'no-file' | 'not-a-pid' } | { why: 'gone' | 'recycled'; pid: number };

export type StartReason = 'boot' | 'restart' | 'script' | 'claude' | 'plugin';

/** What a look shows of a session's processes. */
export interface ProcessFacts {
  claude?: Claude;
  poller?: Poller;
  absence?: PollerAbsence;
  starting?: StartReason;
  /** How the running claude was started. */
  launch?: Launch;
}
