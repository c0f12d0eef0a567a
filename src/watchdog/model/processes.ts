import * as z from 'zod/mini';
import type { Process } from '../../system/process.ts';
import { type Launch, ProcessId } from './launch.ts';
import type { Link } from './link.ts';

const maybeNumber = z.optional(z.number());
const yes = z.optional(z.boolean());

/** How a claude ended: `quit` by its owner, `orderly` as after SIGTERM, or in a `crash`. `at` is when that was seen. */
const Exit = z.object({ how: z.enum(['quit', 'orderly', 'crash']), at: z.number() });
export type Exit = z.infer<typeof Exit>;

/** What is remembered about a session's processes. */
export const ProcessMemory = z.object({
  claude: z.optional(
    z.object({
      ...ProcessId.shape,
      hadPoller: z.boolean(),
      /** It has held the poller. Any other claude was found by name, and is searched for again at each look. */
      isProven: z.boolean(),
      hadRegistry: yes,
      /** When its registry file was first found to be gone while it still ran. */
      exitingFrom: maybeNumber,
    }),
  ),
  exit: z.optional(Exit),
  double: z.optional(ProcessId),
  poller: z.optional(z.object({ ...ProcessId.shape, withoutPidFile: yes })),
  pollerSeenAt: maybeNumber,
  /** When this outage was first taken for a start in progress. */
  graceFrom: maybeNumber,
  mcpLog: z.optional(z.string()),
  copyOf: z.optional(z.string()),
  isInContainer: yes,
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
  /** The background claude that the agents view has moved its conversation to. Status and files are that one's. */
  worker?: Process;
  isInAgentsView?: boolean;
  /** It waits at a start-up dialog. */
  dialog?: boolean;
  /** It has removed its registry file and lost its poller, and may be running a SessionEnd hook. */
  isExiting?: boolean;
  /** It is suspended, and somebody has typed in its terminal in the last minute. */
  wasSuspendedByHand?: boolean;
  /** What its MCP log says of the latest connection's channel. */
  channel?: 'registered' | 'skipped' | 'pending';
  /** Why its MCP log says that it drops channel messages. */
  channelSkipped?: string;
  /** It has the session's conversation open, but was started without `--channels`. */
  lacksChannelFlag?: boolean;
  /** Until this wall time Claude Code will not start the plugin, having seen it fail. */
  failureCachedUntil?: number;
}

/** A second claude that runs for the same session. */
export interface Double extends Process {
  configDir: string;
  isStartedByWatchdog: boolean;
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

export type PollerAbsence =
  /** `unidentified`: claude's channel is not the official plugin, and no poller of it has ever been seen. */
  | { why: 'no-file' | 'not-a-pid' | 'unidentified' }
  | { why: 'gone' | 'recycled'; pid: number }
  /** bot.pid was copied from the folder `from`, whose poller it names. */
  | { why: 'copied'; from: string };

export type StartReason = 'boot' | 'restart' | 'script' | 'claude' | 'plugin';

/** What may start a dead claude again: a loop, a unit or a process manager. */
export interface Supervisor {
  name: string;
  /** It is given until then. */
  until: number;
}

/** What a look shows of a session's processes. */
export interface ProcessFacts {
  claude?: Claude;
  double?: Double;
  poller?: Poller;
  absence?: PollerAbsence;
  starting?: StartReason;
  /** How its claude was started, or with none running, how the last one was. */
  launch?: Launch;
  // The rest is given only while no claude runs.
  exit?: Exit;
  supervisor?: Supervisor;
  /** The owner's own start script is run without waiting for a supervisor. */
  hasOwnScript?: boolean;
  /** Its systemd service, which always restarts claude, has been stopped. */
  isUnitStopped?: boolean;
  /** The folder of the session whose bot this folder has too. */
  copyOf?: string;
  /** The folder is a container's volume. */
  isInContainer?: boolean;
}
