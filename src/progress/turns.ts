import { SECOND } from '../system/duration.ts';
import type { Event, Origin, ToolEvent } from './event.ts';

/** A Telegram prompt with all that it caused, in order. */
export interface Turn {
  origin: Origin;
  startedAt: number;
  events: Event[];
  /** The prompt id under which the work now goes on. */
  current?: string;
  /** Set while the main conversation is not working on it. */
  stop?: Event & { kind: 'stop' };
  callsSinceStop: number;
  /** A message sent mid-turn may run as a turn of its own, under a new id and with no prompt event. */
  hasQueued: boolean;
}

/** Longer than any hook lags behind its event. */
export const LAG = 3 * SECOND;

const isPrompt = ({ kind }: Event): boolean => kind === 'prompt' || kind === 'task-report';
const isTool = (event: Event): event is Event & ToolEvent => 'tool' in event && 'callId' in event;

/** By time, except that a prompt goes before the events that overtook it. */
function inOrder(events: Event[]): Event[] {
  const firstAt = new Map<string | undefined, number>();
  const prompted = new Set<string | undefined>([undefined]);
  const timed = events
    .toSorted((a, b) => a.at - b.at)
    .map((event) => {
      const first = firstAt.get(event.turn) ?? event.at;
      firstAt.set(event.turn, first);
      const opens = isPrompt(event) && !prompted.has(event.turn);
      if (opens) prompted.add(event.turn);
      return { event, at: opens && event.at - first < LAG ? first - 0.5 : event.at };
    });
  return timed.sort((a, b) => a.at - b.at).map(({ event }) => event);
}

function resume(turn: Turn, event: Event): void {
  Object.assign(turn, { current: event.turn, stop: undefined, callsSinceStop: 0 });
}

function applyStop(turn: Turn, event: Event & { kind: 'stop' }): void {
  const isInterruption = event.outcome.kind === 'interrupted';
  if (isInterruption) turn.stop ??= event;
  else if (!event.turn || event.turn === (turn.current ?? event.turn)) turn.stop = event;
  turn.callsSinceStop = 0;
}

/** Sorts one session's events into its Telegram turns. Those of a turn typed in the terminal belong to none. */
export function turnsOf(events: Event[]): Turn[] {
  const turns: Turn[] = [];
  /** By prompt id, agent id and call id. Null is the terminal. */
  const owners = new Map<string | undefined, Turn | null>();
  const ownerOf = (id: string | undefined): Turn | null | undefined => (id ? owners.get(id) : undefined);
  const seen = new Set<string | undefined>();
  let active: Turn | null = null;

  const onPrompt = (event: Event): void => {
    const running = active?.stop ? null : active;
    const origin = event.kind === 'prompt' ? event.origin : undefined;
    const reportsTo = event.kind === 'task-report' ? (ownerOf(event.taskId) ?? ownerOf(event.callId)) : undefined;
    reportsTo?.events.push(event);
    if (running && (!event.turn || !running.current || ownerOf(event.turn) === running)) {
      running.hasQueued ||= origin !== undefined;
      return;
    }
    if (running && running !== reportsTo) {
      running.stop = { kind: 'stop', at: event.at, outcome: { kind: 'interrupted', why: 'idle' } };
    }
    if (origin) {
      const hasQueued = event.turn !== undefined && seen.has(event.turn);
      active = { origin, startedAt: event.at, events: [], current: event.turn, callsSinceStop: 0, hasQueued };
      turns.push(active);
    } else {
      active = reportsTo ?? null;
      if (active) resume(active, event);
    }
    owners.set(event.turn, active);
  };

  const onWork = (event: Event): void => {
    const isMain = event.agentId === undefined;
    const isOwnWork = event.kind === 'tool-start' || (event.kind === 'stop' && event.outcome.kind !== 'interrupted');
    if (active?.hasQueued && isMain && isOwnWork && event.turn && !seen.has(event.turn)) {
      owners.set(event.turn, active);
      active.hasQueued = false;
      resume(active, event);
    }
    const byPrompt = event.turn ? ownerOf(event.turn) : active;
    // An agent that starts again does so for the turn that woke it.
    const turn = event.kind === 'agent-start' ? byPrompt : (ownerOf(event.agentId) ?? byPrompt);
    if (event.kind === 'stop' && isMain) {
      // What a stop says of claude and of its agents is news to every card.
      const isGeneral = event.outcome.kind === 'interrupted' && (event.outcome.why !== 'idle' || !event.turn);
      for (const each of turns) {
        each.events.push(event);
        if (each === turn || isGeneral) applyStop(each, event);
      }
      return;
    }
    if (!turn) return;
    turn.events.push(event);
    if (event.agentId) owners.set(event.agentId, turn);
    if (isTool(event) && event.launch) owners.set(event.callId, turn).set(event.launch.agentId, turn);
    // Someone else's Stop hook can make Claude carry on. A single call may only be late.
    const carriesOn = isMain && event.kind === 'tool-start' && turn === active && turn.stop;
    if (carriesOn && event.at > carriesOn.at + LAG && ++turn.callsSinceStop > 1) resume(turn, event);
  };

  for (const event of inOrder(events)) {
    if (isPrompt(event)) onPrompt(event);
    else onWork(event);
    if (event.kind !== 'ask' && event.kind !== 'tool-end') seen.add(event.turn);
  }
  return turns;
}
