import { SECOND } from '../system/duration.ts';
import type { CardEvent, Origin, ToolEvent } from './event.ts';

type Stop = CardEvent & { kind: 'stop' };

/** A Telegram message with the events of the work on it, in order. */
export interface Turn {
  origin: Origin;
  startedAt: number;
  /** They hold details only of work that no one but this turn's chat asked for. */
  events: CardEvent[];
  /** The prompt id under which the work now goes on. */
  current?: string;
  /** Set while the main conversation is not working on it. */
  stop?: Stop;
  callsSinceStop: number;
  /** Its chat wrote while Claude was working. That message may run later, under a new id and with no prompt event. */
  hasQueued: boolean;
}

/** Whom a piece of work is for. Work that was asked for in the terminal has no turn. */
interface Audience {
  turns: Turn[];
  /** It may be for somebody else as well, so no card shows its details. */
  isShared: boolean;
}

/** Longer than any hook takes to start after its event. */
export const HOOK_LAG = 3 * SECOND;
const NOBODY: Audience = { turns: [], isShared: false };

const isPrompt = ({ kind }: CardEvent): boolean => kind === 'prompt' || kind === 'task-report';
const isTool = (event: CardEvent): event is CardEvent & ToolEvent => 'tool' in event && 'callId' in event;
const isSameChat = (a: Origin, b?: Origin): boolean => a.chatId === b?.chatId && a.topicId === b.topicId;
const shared = (audience: Audience): Audience => ({ ...audience, isShared: true });

/** By time, except that a prompt goes before events of its own whose hooks started sooner. */
function inOrder(events: CardEvent[]): CardEvent[] {
  const firstAt = new Map<string | undefined, number>();
  const prompted = new Set<string | undefined>([undefined]);
  const timed = events
    .toSorted((a, b) => a.at - b.at)
    .map((event) => {
      const first = firstAt.get(event.turn) ?? event.at;
      firstAt.set(event.turn, first);
      const opens = isPrompt(event) && !prompted.has(event.turn);
      if (opens) prompted.add(event.turn);
      return { event, at: opens && event.at - first < HOOK_LAG ? first - 0.5 : event.at };
    });
  return timed.sort((a, b) => a.at - b.at).map(({ event }) => event);
}

function resume(turn: Turn, event: CardEvent): void {
  Object.assign(turn, { current: event.turn, stop: undefined, callsSinceStop: 0 });
}

function applyStop(turn: Turn, event: Stop): void {
  const isInterruption = event.outcome.kind === 'interrupted';
  if (isInterruption) turn.stop ??= event;
  else if (!event.turn || event.turn === (turn.current ?? event.turn)) turn.stop = event;
  turn.callsSinceStop = 0;
}

/** Takes one session's events in order, and gives each to the turns that it belongs to. */
class TurnSorter {
  readonly turns: Turn[] = [];
  /** By prompt id, agent id and the id of a call that starts an agent. */
  private readonly audiences = new Map<string | undefined, Audience>();
  /** By the id of any call. */
  private readonly callers = new Map<string | undefined, Audience>();
  /** Prompt ids under which work has begun, and those that any event has carried. */
  private readonly begunIds = new Set<string | undefined>();
  private readonly knownIds = new Set<string | undefined>();
  /** Of the main conversation's latest work. */
  private active = NOBODY;
  private isBusy = false;
  /** Of the latest call that starts or wakes an agent. */
  private lastLaunch = NOBODY;

  add(event: CardEvent): void {
    if (isPrompt(event)) this.addPrompt(event);
    else this.addWork(event);
    this.knownIds.add(event.turn);
    if (event.kind !== 'ask' && event.kind !== 'tool-end') this.begunIds.add(event.turn);
  }

  private audienceOf(id: string | undefined): Audience | undefined {
    return id ? this.audiences.get(id) : undefined;
  }

  private activate(audience: Audience, { turn }: CardEvent): void {
    this.active = audience;
    this.isBusy = true;
    this.audiences.set(turn, audience);
  }

  private newTurn(origin: Origin, { at, turn }: CardEvent, hasQueued: boolean): Turn {
    const created = { origin, startedAt: at, events: [], current: turn, callsSinceStop: 0, hasQueued };
    this.turns.push(created);
    return created;
  }

  private addPrompt(event: CardEvent): void {
    const origin = event.kind === 'prompt' ? event.origin : undefined;
    const reportsTo =
      event.kind === 'task-report' ? (this.audienceOf(event.taskId) ?? this.audienceOf(event.callId)) : undefined;
    for (const turn of reportsTo?.turns ?? []) turn.events.push(event);
    const running = this.active.turns.filter((turn) => !turn.stop);
    const isUnderWay = (turn: Turn): boolean =>
      !event.turn || !turn.current || Boolean(this.audienceOf(event.turn)?.turns.includes(turn));
    if (running.some(isUnderWay)) {
      const caller = event.kind === 'task-report' ? this.callers.get(event.callId) : undefined;
      this.join(running, event, origin, reportsTo ?? caller);
      return;
    }

    for (const turn of running.filter((each) => !reportsTo?.turns.includes(each))) {
      turn.stop = { kind: 'stop', at: event.at, outcome: { kind: 'interrupted', why: 'idle' } };
    }
    // Work that has no card, such as the terminal's, is already going on under this id.
    const isMidTurn = event.turn ? this.knownIds.has(event.turn) : this.isBusy;
    const audience = origin
      ? { turns: [this.newTurn(origin, event, isMidTurn)], isShared: false }
      : (reportsTo ?? NOBODY);
    for (const turn of audience.turns) resume(turn, event);
    this.activate(isMidTurn ? shared(audience) : audience, event);
  }

  /** Claude reads a prompt that comes mid-turn along with the others, and nothing shows which call serves which. */
  private join(running: Turn[], event: CardEvent, origin?: Origin, reportsTo?: Audience): void {
    const writers = origin ? [origin] : (reportsTo?.turns.map((turn) => turn.origin) ?? []);
    const isFromOwnChat =
      writers.length > 0 &&
      !reportsTo?.isShared &&
      running.every((turn) => writers.every((each) => isSameChat(turn.origin, each)));
    const own = running.find((turn) => isSameChat(turn.origin, origin));
    if (own) own.hasQueued = true;
    const turns = origin && !own ? [...running, this.newTurn(origin, event, true)] : running;
    if (!isFromOwnChat) this.activate({ turns, isShared: true }, event);
  }

  private addWork(event: CardEvent): void {
    const isMain = event.agentId === undefined;
    const isOwnWork = event.kind === 'tool-start' || (event.kind === 'stop' && event.outcome.kind !== 'interrupted');
    if (isMain && isOwnWork && event.turn && !this.begunIds.has(event.turn)) this.startQueued(event);
    const audience = this.audienceFor(event);
    if (event.kind === 'stop' && isMain) {
      this.addStop(event, audience);
      return;
    }
    if (event.agentId) this.audiences.set(event.agentId, audience);
    if (isTool(event)) this.addCall(event, audience);
    for (const turn of audience.turns) {
      turn.events.push(audience.isShared && isTool(event) ? { ...event, detail: undefined } : event);
      // Another Stop hook can make Claude carry on. One call after the stop may only be a late hook; two are not.
      const stop = isMain && event.kind === 'tool-start' && this.active.turns.includes(turn) && turn.stop;
      if (stop && event.at > stop.at + HOOK_LAG && ++turn.callsSinceStop > 1) resume(turn, event);
    }
  }

  private startQueued(event: CardEvent): void {
    const turns = this.active.turns.filter((turn) => turn.hasQueued);
    if (turns.length === 0) return;
    for (const turn of turns) {
      turn.hasQueued = false;
      resume(turn, event);
    }
    this.activate({ turns, isShared: this.active.isShared }, event);
  }

  /** An agent's events carry the id of the latest prompt, whoever started the agent. */
  private audienceFor(event: CardEvent): Audience {
    const byPrompt = (event.turn ? this.audienceOf(event.turn) : this.active) ?? NOBODY;
    if (event.agentId === undefined) return (isTool(event) && this.callers.get(event.callId)) || byPrompt;
    if (event.kind === 'agent-start') return byPrompt === this.lastLaunch ? byPrompt : shared(byPrompt);
    return this.audienceOf(event.agentId) ?? shared(byPrompt);
  }

  private addCall({ kind, tool, callId, launch }: ToolEvent, audience: Audience): void {
    if (kind === 'tool-start' && (launch || tool === 'SendMessage')) this.lastLaunch = audience;
    this.callers.set(callId, audience);
    if (launch) this.audiences.set(callId, audience).set(launch.agentId, audience);
  }

  private addStop(event: Stop, audience: Audience): void {
    this.isBusy = false;
    const endsEveryTurn = event.outcome.kind === 'interrupted' && (event.outcome.why !== 'idle' || !event.turn);
    for (const turn of this.turns) {
      // Every turn gets the event, since it lists the agents that still run.
      turn.events.push(event);
      if (audience.turns.includes(turn) || endsEveryTurn) applyStop(turn, event);
    }
  }
}

/** One session's Telegram turns, oldest first, whatever order the events are given in. */
export function turnsOf(events: CardEvent[]): Turn[] {
  const sorter = new TurnSorter();
  for (const event of inOrder(events)) sorter.add(event);
  return sorter.turns;
}
