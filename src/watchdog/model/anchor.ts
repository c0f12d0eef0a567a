import * as z from 'zod/mini';

/** A wall-clock time from another program's file, and where it fell on the steady clock when it was first seen. */
export const Anchor = z.object({ stamp: z.number(), at: z.number() });
export type Anchor = z.infer<typeof Anchor>;
