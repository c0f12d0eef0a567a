import { SECOND } from '../system/duration.ts';
import { type Agent, agentsIn } from './agents.ts';
import { callsIn, type TrackedCall } from './calls.ts';
import type { CardEvent, Origin, TurnEnd } from './event.ts';
import { type Turn, turnsOf } from './turns.ts';

export interface Card {
  /** Its chat and its number in that chat. The start time is no key, because a late hook can change it. */
  key: string;
  origin: Origin;
  startedAt: number;
  toolCount: number;
  lastTool?: TrackedCall;
  agentCount: number;
  running: Agent[];
  /** How the main conversation stopped. Background agents may still work. */
  stopped?: TurnEnd;
  /** A question that no later event has answered. */
  ask?: { at: number; tool?: string };
  /** Shown from `shownFrom` on. */
  end?: { at: number; shownFrom: number; outcome: TurnEnd };
}

/** Claude starts work on a background agent's report within this time. The card must not say "Done" in between. */
const REPORT_WAIT = 2 * SECOND;

function openAsk(events: CardEvent[], calls: TrackedCall[]): Card['ask'] {
  const asks = events.filter((event) => event.kind === 'ask');
  // A request has no call id and a denied call has no end event, so a denial shows only as later work.
  const isOpen = ({ at, tool, agentId }: (typeof asks)[number]): boolean => {
    const own = calls.filter((call) => !tool || call.by === agentId);
    const asked = own.filter((call) => call.tool === (tool ?? call.tool) && call.startedAt < at + SECOND);
    const isSettled = asked.length > 0 && asked.every((call) => call.endedAt !== undefined);
    const wasAnswered = asked.some(({ endedAt = 0 }) => endedAt > at);
    const hasContinued = own.some((call) => call.startedAt >= at + SECOND);
    const hasEnded = events.some(
      (event) => ['stop', 'agent-stop'].includes(event.kind) && event.agentId === agentId && event.at > at,
    );
    return !isSettled && !wasAnswered && !hasContinued && !hasEnded;
  };
  // The notification, which names no tool, repeats a request some seconds later.
  const requests = asks.filter((ask) => ask.tool);
  return (requests.length > 0 ? requests : asks).slice(-10).findLast(isOpen);
}

function endOf({ stop, events }: Turn, agents: Agent[]): Card['end'] {
  if (!stop) return undefined;
  const { at, outcome } = stop;
  const background = agents.filter((agent) => agent.background);
  const lastEnd = Math.max(at, ...background.map((agent) => agent.endedAt ?? Infinity));
  if (lastEnd === at) return { at, shownFrom: at, outcome };
  if (lastEnd < Infinity) return { at: lastEnd, shownFrom: lastEnd + REPORT_WAIT, outcome };
  // Claude's own idle notice, which has a prompt id, may come while background agents work.
  for (const event of events) {
    if (event.kind !== 'stop' || event.outcome.kind !== 'interrupted' || event.at < at) continue;
    if (event.outcome.why !== 'idle' || !event.turn) {
      return { at: event.at, shownFrom: event.at, outcome: outcome.kind === 'failed' ? outcome : event.outcome };
    }
  }
  return undefined;
}

function cardOf(turn: Turn, index: number, turns: Turn[]): Card {
  const { origin, startedAt, events, stop } = turn;
  const calls = callsIn(events);
  const agents = agentsIn(events, calls, stop);
  const earlier = turns.slice(0, index).filter((each) => each.origin.chatId === origin.chatId);
  return {
    key: `${origin.chatId}/${earlier.length}`,
    origin,
    startedAt,
    toolCount: calls.length,
    lastTool: calls.findLast((call) => !call.launch),
    agentCount: agents.length,
    running: agents.filter((agent) => agent.endedAt === undefined && (agent.background || !stop)),
    stopped: stop?.outcome,
    ask: openAsk(events, calls),
    end: endOf(turn, agents),
  };
}

/** One session's cards, oldest first, whatever order the events are given in. */
export function cardsOf(events: CardEvent[]): Card[] {
  return turnsOf(events).map(cardOf);
}

export function endAt(card: Card, now: number): Card['end'] {
  const { end } = card;
  return end && (end.shownFrom === end.at || now >= end.shownFrom) ? end : undefined;
}
