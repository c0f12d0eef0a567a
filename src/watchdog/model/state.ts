import * as z from 'zod/mini';
import { FAULT_NAMES, type Fault, SESSION_TOPICS } from '../../config/faults.ts';
import { Clock } from '../../system/clock.ts';
import { Episode } from './episode.ts';
import { Memory } from './memory.ts';
import { Notice } from './notice.ts';
import { REPAIR_STEPS } from './repair.ts';

// Every time here is on the steady clock (see Clock), unless its name says "wall".
// Schemas that a healthy tick parses nothing with are lazy, since building one takes time on every start.
const time = z.number();
const maybeTime = z.optional(time);
const maybeText = z.optional(z.string());
const fault = z.enum(FAULT_NAMES);
const yes = z.optional(z.boolean());

const Repair = z.lazy(() =>
  z.object({
    step: z.enum(REPAIR_STEPS),
    at: time,
    /** Absent until the attempt has ended. */
    ok: yes,
    /** Why it failed. */
    reason: maybeText,
    byHand: yes,
    conversation: maybeText,
    remarks: z.optional(z.array(z.string())),
    lastLine: maybeText,
  }),
);

const PLAN_KINDS = [...REPAIR_STEPS, 'wait', 'retry', 'in-use', 'impossible', 'spent', 'settling', 'none'] as const;

const Incident = z.lazy(() =>
  z.object({
    id: z.string(),
    since: time,
    fault,
    faultSince: time,
    faults: z.array(fault),
    detail: z.string(),
    /** Alerts that have been put in the outbox, so that none goes there twice. */
    alerts: z.array(z.object({ fault, key: maybeText })),
    /** Faults whose alert was accepted. */
    told: z.array(fault),
    toldAt: maybeTime,
    /** The bot or second route that carried the latest alert. */
    via: maybeText,
    /** One of its messages was sent with a sound. */
    rang: yes,
    /** It has been counted towards flapping. */
    counted: yes,
    /** The plans that the owner has been told of. */
    explained: z.array(z.enum(PLAN_KINDS)),
    repairs: z.array(Repair),
    /** Since the present fault began, or the last restart. */
    reconnects: z.number(),
    restarts: z.number(),
    gaveUp: yes,
  }),
);

/** One topic of one subject. */
const Track = z.lazy(() =>
  z.object({
    /** Bad ticks not yet confirmed: `count` of the present fault, `total` of any. */
    streak: z.optional(z.object({ fault, count: z.number(), total: z.number(), firstAt: time, faultAt: time })),
    incident: z.optional(Incident),
    recentIncidents: z.optional(z.array(time)),
    flapping: z.optional(z.object({ lastBadAt: time })),
  }),
);

/** A session, or one fault of the host. */
const Subject = z.object({
  watchedSinceWall: time,
  dir: maybeText,
  /** The one state that `status` showed at the last tick. */
  lastState: z.string(),
  /** An account's incident is kept under one of its sessions, whose name its messages carry. */
  tracks: z.partialRecord(z.enum([...SESSION_TOPICS, 'account', 'host']), Track),
  unknown: z.optional(z.object({ since: time, told: yes })),
  toldStopped: yes,
  recentRestarts: z.array(time),
  lastRestart: z.optional(z.object({ at: time, ok: yes })),
  recentReconnects: z.array(time),
});

export const STATE_VERSION = 2;
export const State = z.object({
  version: z.literal(STATE_VERSION),
  /** Rises with each save. */
  serial: z.number(),
  clock: z.optional(Clock),
  lastTickAt: maybeTime,
  /** The time between ticks under `watch`. */
  tickInterval: maybeTime,
  memory: Memory,
  /** Who gets the host's alerts where no chat is configured. */
  owner: maybeText,
  subjects: z.record(z.string(), Subject),
  /** When each pause ends, by session, or under ALL. */
  pauses: z.record(z.string(), time),
  outbox: z.array(Notice),
  nextNoticeId: z.number(),
  /** Keys of the warnings that stand and have been put in the outbox. */
  warned: z.array(z.string()),
  /** Ended incidents that are not in the history file yet. */
  ended: z.array(Episode),
  /** By bot id: when a 429 is over. */
  botHolds: z.record(z.string(), time),
  /** Ids of bots whose last send got no answer, in that order. They are tried last. */
  unansweredBots: z.array(z.string()),
  migratedChats: z.record(z.string(), z.string()),
  recentPings: z.array(time),
  /** Standing errors by their source, so that the journal gets each once. */
  errors: z.record(z.string(), z.string()),
});

export type State = z.infer<typeof State>;
export type Subject = z.infer<typeof Subject>;
export type Track = z.infer<typeof Track>;
export type Incident = z.infer<typeof Incident>;
export type Repair = z.infer<typeof Repair>;

/** No session can have these names, because a folder's name holds no slash. */
export const ALL = '/all';
export const WATCHDOG = '/watchdog';
export const hostSubject = (name: string): string => `/${name}`;
export const isSession = (subject: string): boolean => !subject.startsWith('/');

export function emptyState(): State {
  return {
    version: STATE_VERSION,
    serial: 0,
    memory: { sessions: {} },
    subjects: {},
    pauses: {},
    outbox: [],
    nextNoticeId: 1,
    warned: [],
    ended: [],
    botHolds: {},
    unansweredBots: [],
    migratedChats: {},
    recentPings: [],
    errors: {},
  };
}

export function subjectOf(state: State, name: string, clock: Clock): Subject {
  const fresh = {
    watchedSinceWall: clock.wall,
    lastState: 'HEALTHY',
    tracks: {},
    recentRestarts: [],
    recentReconnects: [],
  };
  const subject = (Object.hasOwn(state.subjects, name) && state.subjects[name]) || fresh;
  state.subjects[name] = subject;
  return subject;
}

export function newIncident(clock: Clock, name: Fault, since: number, detail: string): Incident {
  // Incidents of two topics can begin in one tick.
  const id = `${clock.now.toString(36)}${FAULT_NAMES.indexOf(name).toString(36)}`;
  const nothingYet = { faults: [], alerts: [], told: [], explained: [], repairs: [], reconnects: 0, restarts: 0 };
  return { id, since, fault: name, faultSince: since, detail, ...nothingYet };
}

export function openIncidents(subject: Subject | undefined): Incident[] {
  return Object.values(subject?.tracks ?? {}).flatMap(({ incident }) => incident ?? []);
}

export function findIncident(state: State, subject: string, id: string | undefined): Incident | undefined {
  return openIncidents(state.subjects[subject]).find((incident) => incident.id === id);
}

export function linkIncident(state: State, session: string): Incident | undefined {
  return state.subjects[session]?.tracks?.link?.incident;
}

export function pausedUntil(state: State, subject: string, now: number): number | undefined {
  const until = Math.max(state.pauses[subject] ?? 0, state.pauses[ALL] ?? 0);
  return until > now ? until : undefined;
}
