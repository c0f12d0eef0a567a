import * as z from 'zod/mini';
import { FAULT_NAMES } from '../../config/fault-names.ts';
import { Memory } from './memory.ts';

// Every time here is on the steady clock (see Clock), unless its name says "wall".
const time = z.number();
const maybeTime = z.optional(time);
const fault = z.enum(FAULT_NAMES);
const yes = z.optional(z.boolean());

/** `now` moves only forward, by time that really passed, so that setting the system clock changes no decision. */
const Clock = z.object({ now: time, wall: time, bootId: z.string(), uptime: time, awake: time });

export const REPAIR_STEPS = ['reconnect', 'restart', 'kill'] as const;
const Repair = z.object({
  step: z.enum(REPAIR_STEPS),
  ok: yes,
  byHand: yes,
  conversation: z.optional(z.string()),
  draftFile: z.optional(z.string()),
});

const Incident = z.object({
  id: z.string(),
  since: time,
  fault,
  faultSince: time,
  faults: z.array(fault),
  detail: z.string(),
  /** Alerts and notes that have been put in the outbox, so that none goes there twice. */
  raised: z.array(z.string()),
  /** Faults whose alert was accepted. */
  told: z.array(fault),
  toldAt: maybeTime,
  /** The fault for which another session's alert spoke for the whole account. */
  covered: z.optional(fault),
  repairs: z.array(Repair),
  reconnects: z.number(),
  restarts: z.number(),
  gaveUp: yes,
});

/** A session, or one fault of the host. */
const Subject = z.object({
  watchedSinceWall: time,
  lastState: z.string(),
  /** Bad ticks not yet confirmed: `count` of the present fault, `total` of any. */
  streak: z.optional(z.object({ fault, count: z.number(), total: z.number(), firstAt: time, faultAt: time })),
  incident: z.optional(Incident),
  recentIncidents: z.array(time),
  flapping: z.optional(z.object({ lastBadAt: time })),
  unknown: z.optional(z.object({ since: time, raised: yes })),
  recentRestarts: z.array(time),
  lastRestart: z.optional(z.object({ at: time, ok: yes })),
  reconnectedAt: maybeTime,
});

const Notice = z.object({
  id: z.number(),
  subject: z.string(),
  text: z.string(),
  silent: yes,
  /** Set when the notice is void once that incident is over. */
  incident: z.optional(z.string()),
  /** Set on an alert. */
  fault: z.optional(fault),
});

export const STATE_VERSION = 1;
export const State = z.object({
  version: z.literal(STATE_VERSION),
  /** Rises with each save. */
  serial: z.number(),
  clock: z.optional(Clock),
  lastTickAt: maybeTime,
  memory: Memory,
  subjects: z.record(z.string(), Subject),
  /** When each pause ends, by session, or under ALL. */
  pauses: z.record(z.string(), time),
  outbox: z.array(Notice),
  nextNoticeId: z.number(),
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
export type Clock = z.infer<typeof Clock>;
export type Subject = z.infer<typeof Subject>;
export type Incident = z.infer<typeof Incident>;
export type Repair = z.infer<typeof Repair>;
export type Notice = z.infer<typeof Notice>;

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
    botHolds: {},
    unansweredBots: [],
    migratedChats: {},
    recentPings: [],
    errors: {},
  };
}

export function toWall(clock: Clock, steady: number): number {
  return Math.round(steady - clock.now + clock.wall);
}

export function toSteady(clock: Clock, wall: number): number {
  return Math.round(wall - clock.wall + clock.now);
}

export function subjectOf(state: State, name: string, clock: Clock): Subject {
  const fresh = { watchedSinceWall: clock.wall, lastState: 'HEALTHY', recentIncidents: [], recentRestarts: [] };
  const subject = (Object.hasOwn(state.subjects, name) && state.subjects[name]) || fresh;
  state.subjects[name] = subject;
  return subject;
}

export function newIncident(clock: Clock, name: Incident['fault'], since: number, detail: string): Incident {
  const id = clock.now.toString(36);
  return {
    id,
    since,
    fault: name,
    faultSince: since,
    faults: [],
    detail,
    raised: [],
    told: [],
    repairs: [],
    reconnects: 0,
    restarts: 0,
  };
}

export function pausedUntil(state: State, subject: string, now: number): number | undefined {
  const until = Math.max(state.pauses[subject] ?? 0, state.pauses[ALL] ?? 0);
  return until > now ? until : undefined;
}
