import * as z from 'zod/mini';

const maybeText = z.optional(z.string());
export const ProcessId = z.object({ pid: z.number(), start: z.number() });

/** The part of a launch that may be written to disk. */
export const StoredLaunch = z.object({
  cwd: maybeText,
  conversation: maybeText,
  /** The conversation's file. It exists only after the first input, and `--resume` fails without it. */
  transcript: maybeText,
  /** When claude started. Older lines in the transcript are an earlier claude's. */
  startWall: z.optional(z.number()),
  /** Empty for an older CLI, which overwrites its command line. */
  flags: z.array(z.string()),
  server: z.string(),
  claudeConfigDir: maybeText,
  pane: z.optional(z.object({ socket: z.string(), id: z.string() })),
  tmuxSession: maybeText,
  executable: maybeText,
  /** The names in its environment, so that a restart after a reboot can say which values are lost. */
  variables: z.optional(z.array(z.string())),
  /** The systemd service that it ran in. */
  unit: z.optional(z.object({ name: z.string(), isUser: z.boolean() })),
});
export type StoredLaunch = z.infer<typeof StoredLaunch>;

export const Launch = z.object({
  ...StoredLaunch.shape,
  // What follows is kept only in memory, so it is absent after a reboot.
  /** The channel folder. */
  dir: maybeText,
  claude: z.optional(ProcessId),
  /** The processes above claude, any of which may start it again. Parent first. */
  parents: z.optional(z.array(ProcessId)),
  environment: z.optional(z.record(z.string(), z.string())),
  /** The conversation has moved to a worker, so the one that claude's own registry file names is out of date. */
  hasWorker: z.optional(z.boolean()),
  /** The token in its poller's environment. */
  token: maybeText,
});

/** How a session's claude was started. Flags can hold secrets, so this stays out of the state file. */
export type Launch = z.infer<typeof Launch>;
