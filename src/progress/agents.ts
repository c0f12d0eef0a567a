import type { TrackedCall } from './calls.ts';
import type { CardEvent } from './event.ts';
import { HOOK_LAG } from './turns.ts';

export interface Agent {
  id?: string;
  callId?: string;
  name?: string;
  type?: string;
  background: boolean;
  startedAt: number;
  endedAt?: number;
}

function fromCall({ callId, detail, launch, startedAt, endedAt }: TrackedCall): Agent[] {
  if (!launch) return [];
  const background = launch.background === true && !launch.failed;
  const { agentId: id, type } = launch;
  return [{ id, callId, name: detail, type, background, startedAt, endedAt: background ? undefined : endedAt }];
}

/** SubagentStart names no call. Until a call's response gives the agent's id, it is matched to the oldest call of its type. */
function matchAgent(agents: Agent[], id: string | undefined, type: string | undefined): Agent | undefined {
  const known = agents.find((each) => each.id === id);
  if (known || !id) return known;
  const free = agents.filter((each) => !each.id && each.endedAt === undefined);
  const agent = free.find((each) => each.type === type) ?? free.find((each) => type !== '' && !(each.type && type));
  if (agent) agent.id = id;
  return agent;
}

function applyStop(
  agents: Agent[],
  { at, outcome, runningAgents }: CardEvent & { kind: 'stop' },
  isOwn: boolean,
): void {
  if (outcome.kind === 'interrupted') return;
  for (const agent of agents.filter((each) => each.endedAt === undefined && each.startedAt <= at)) {
    if (agent.id && runningAgents?.includes(agent.id)) agent.background = true;
    // An agent that was killed sends no SubagentStop. A list from another turn may have been made before the agent started.
    else if (agent.background && agent.id && runningAgents && (isOwn || at > agent.startedAt + HOOK_LAG))
      agent.endedAt = at;
    else if (!agent.background && isOwn) agent.endedAt = at;
  }
}

/** Every agent of a turn, running or ended. `stop` is the one that ended the turn's own work, if any has. */
export function agentsIn(events: CardEvent[], calls: TrackedCall[], stop: CardEvent | undefined): Agent[] {
  const agents = calls.flatMap(fromCall);
  const wasWoken = ({ endedAt = Infinity }: Agent): boolean =>
    calls.some((call) => call.tool === 'SendMessage' && call.startedAt > endedAt);
  const ended = new Map<string | undefined, number>();

  for (const event of events) {
    if (event.kind === 'agent-start' && event.agentId) {
      const { agentId: id, type, at } = event;
      const agent = matchAgent(agents, id, type);
      if (agent && wasWoken(agent)) Object.assign(agent, { startedAt: at, endedAt: undefined });
      if (!agent && type) agents.push({ id, type, background: false, startedAt: at, endedAt: ended.get(id) });
    } else if (event.kind === 'agent-stop') {
      const agent = matchAgent(agents, event.agentId, event.type);
      if (agent) agent.endedAt ??= event.at;
      ended.set(event.agentId, event.at);
    } else if (event.kind === 'task-report') {
      const { taskId, callId } = event;
      const agent = agents.find((each) => (taskId && each.id === taskId) || (callId && each.callId === callId));
      if (agent) agent.endedAt ??= event.at;
    } else if (event.kind === 'stop') {
      applyStop(agents, event, event === stop);
    }
  }
  return agents;
}
