import type { CardEvent, ToolEvent } from './event.ts';

export interface TrackedCall extends Omit<ToolEvent, 'kind'> {
  startedAt: number;
  endedAt?: number;
  /** The agent that made the call. */
  by?: string;
}

/** Joins each call's start and end, whichever came first. */
export function callsIn(events: CardEvent[]): TrackedCall[] {
  const calls = new Map<string, TrackedCall>();
  for (const event of events) {
    if (event.kind !== 'tool-start' && event.kind !== 'tool-end') continue;
    const { callId, tool, detail, launch, at, agentId } = event;
    const call = calls.get(callId) ?? { callId, tool, launch, startedAt: at, by: agentId };
    call.detail ??= detail;
    if (event.kind === 'tool-end') Object.assign(call, { endedAt: at, launch });
    calls.set(callId, call);
  }
  return [...calls.values()];
}
