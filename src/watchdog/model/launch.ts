import * as z from 'zod/mini';

const maybeText = z.optional(z.string());
export const Launch = z.object({
  cwd: maybeText,
  conversation: maybeText,
  flags: z.array(z.string()),
  server: z.string(),
  claudeConfigDir: maybeText,
  pane: z.optional(z.object({ socket: z.string(), id: z.string() })),
});

/** How a session's claude was started. Flags can hold secrets, so this stays out of the state file. */
export type Launch = z.infer<typeof Launch>;
