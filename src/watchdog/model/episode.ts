import * as z from 'zod/mini';
import { FAULT_NAMES } from '../../config/faults.ts';
import { type Clock, toWall } from '../../system/clock.ts';
import { REPAIR_STEPS } from './repair.ts';

const yes = z.optional(z.boolean());

/** An incident as the history keeps it, in wall time. */
export const Episode = z.lazy(() =>
  z.object({
    subject: z.string(),
    id: z.string(),
    from: z.number(),
    /** Absent while it is open. */
    to: z.optional(z.number()),
    faults: z.array(z.enum(FAULT_NAMES)),
    detail: z.string(),
    repairs: z.array(z.object({ step: z.enum(REPAIR_STEPS), ok: yes, byHand: yes })),
  }),
);
export type Episode = z.infer<typeof Episode>;

export function toEpisode(
  subject: string,
  incident: Omit<Episode, 'subject' | 'from'> & { since: number },
  clock: Clock,
): Episode {
  const { id, since, faults, detail } = incident;
  const repairs = incident.repairs.map(({ step, ok, byHand }) => ({ step, ok, byHand }));
  return { subject, id, from: toWall(clock, since), faults, detail, repairs };
}
