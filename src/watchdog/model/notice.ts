import * as z from 'zod/mini';
import { FAULT_NAMES } from '../../config/faults.ts';
import { CURES } from './verdict.ts';

const maybeText = z.optional(z.string());

/** A message for the owner, kept in the outbox until it is accepted. */
export const Notice = z.lazy(() =>
  z.object({
    id: z.number(),
    subject: z.string(),
    /** An `alert` or `update` is dropped if its incident ends before it is sent. */
    kind: z.enum(['alert', 'update', 'warning', 'recovery']),
    text: z.string(),
    /** The text for when the command bot sends it, whose advice names the bot's commands. */
    botText: maybeText,
    silent: z.optional(z.boolean()),
    incident: maybeText,
    /** Set on an alert. */
    fault: z.optional(z.enum(FAULT_NAMES)),
    cures: z.optional(z.array(z.enum(CURES))),
    /** The bot or second route to try first, because it carried the incident's alert. */
    via: maybeText,
    /** A message in the chat with the session's own bot, which this one quotes. */
    replyTo: z.optional(z.object({ chatId: z.string(), id: z.number() })),
    /** The text for when it is sent as that reply. */
    quoteText: maybeText,
    /** Sends that got no clear answer and may have arrived. */
    unconfirmed: z.optional(z.object({ sends: z.number(), retryAt: z.number() })),
  }),
);
export type Notice = z.infer<typeof Notice>;

/** A problem with the set-up. It is told once for as long as its key stands. */
export interface Warning {
  key: string;
  text: string;
}
