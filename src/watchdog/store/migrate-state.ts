import * as z from 'zod/mini';
import { FAULT_NAMES, FAULTS, type Topic } from '../../config/faults.ts';

// Only the fields that format 2 moved or replaced are named. The rest is checked with the result.
const fault = z.enum(FAULT_NAMES);
const IncidentV1 = z.lazy(() =>
  z.looseObject({
    id: z.string(),
    since: z.number(),
    fault,
    faults: z.array(fault),
    /** Alerts as `FAULT` or `FAULT:key`, among other words. */
    raised: z.array(z.string()),
    told: z.array(fault),
    gaveUp: z.optional(z.boolean()),
    repairs: z.array(z.looseObject({ draftFile: z.optional(z.string()) })),
  }),
);
const SubjectV1 = z.lazy(() =>
  z.looseObject({
    streak: z.optional(z.looseObject({ fault })),
    incident: z.optional(IncidentV1),
    unknown: z.optional(z.object({ since: z.number(), raised: z.optional(z.boolean()) })),
    lastRestart: z.optional(z.looseObject({ at: z.number() })),
  }),
);
const NoticeV1 = z.lazy(() => z.looseObject({ fault: z.optional(fault), incident: z.optional(z.string()) }));
export const StateV1 = z.lazy(() =>
  z.looseObject({
    version: z.literal(1),
    subjects: z.record(z.string(), SubjectV1),
    outbox: z.array(NoticeV1),
  }),
);

function migrateIncident(old: z.infer<typeof IncidentV1>, topic: Topic, repairedAt: number): object | undefined {
  const isOwn = (each: z.infer<typeof fault>): boolean => FAULTS[each].topic === topic;
  const faults = old.faults.filter(isOwn);
  // An account's fault that was told under another session is that session's incident now.
  const alerts = faults
    .filter((each) => old.raised.some((word) => word.startsWith(each)))
    .map((each) => ({ fault: each }));
  // Format 1 announced the link's return when a fault behind it stood, and took that alert out of `raised`.
  if (alerts.length === 0 && (topic === 'account' || !isOwn(old.fault))) return undefined;
  const repairs = old.repairs.map(({ draftFile, ...repair }) => ({
    ...repair,
    at: repairedAt,
    remarks: draftFile === undefined ? undefined : [`What was typed in its terminal is saved in ${draftFile}`],
  }));
  return {
    ...old,
    id: isOwn(old.fault) ? old.id : `${old.id}${topic}`,
    fault: isOwn(old.fault) ? old.fault : faults.at(-1),
    faults,
    alerts,
    told: old.told.filter(isOwn),
    rang: true,
    counted: true,
    explained: [
      ...(old.gaveUp ? ['spent'] : []),
      ...(old.raised.some((word) => word.startsWith('put-off')) ? ['in-use'] : []),
    ],
    repairs: topic === 'link' || topic === 'host' ? repairs : [],
  };
}

function migrateSubject(name: string, old: z.infer<typeof SubjectV1>): object {
  const { incident, streak, unknown, recentIncidents, flapping, lastRestart } = old;
  const tracks: Partial<Record<Topic, object>> = {
    [name.startsWith('/') ? 'host' : 'link']: { recentIncidents, flapping },
  };
  for (const topic of new Set(incident?.faults.map((each) => FAULTS[each].topic))) {
    tracks[topic] = {
      ...tracks[topic],
      incident: incident && migrateIncident(incident, topic, lastRestart?.at ?? incident.since),
    };
  }
  if (streak) tracks[FAULTS[streak.fault].topic] = { ...tracks[FAULTS[streak.fault].topic], streak };
  return { ...old, tracks, unknown: unknown && { since: unknown.since, told: unknown.raised }, recentReconnects: [] };
}

/** Format 1 kept one incident for each session. Format 2 keeps one for each topic. */
export function migrateState(old: z.infer<typeof StateV1>): object {
  const kindOf = (notice: z.infer<typeof NoticeV1>): string =>
    notice.fault ? 'alert' : notice.incident ? 'update' : 'recovery';
  return {
    ...old,
    version: 2,
    subjects: Object.fromEntries(
      Object.entries(old.subjects).map(([name, each]) => [name, migrateSubject(name, each)]),
    ),
    outbox: old.outbox.map((notice) => ({ ...notice, kind: kindOf(notice) })),
    warned: [],
    ended: [],
  };
}
