import { basename } from 'node:path';
import { redact } from '../system/errors.ts';
import { clip } from '../telegram/text.ts';
import type { CardEvent, EventBody, Origin, ToolEvent } from './event.ts';
import type { Payload } from './payload.ts';

const AGENT_TOOLS = ['Agent', 'Task'];
/** Another tool's `description` may be content, such as the body of a ticket. */
const DESCRIBED_TOOLS = [...AGENT_TOOLS, 'Bash', 'PowerShell', 'Monitor'];

function detailOf({ tool_name = '', tool_input: input }: Payload): string | undefined {
  const file = input.file_path;
  const isDescribed = DESCRIBED_TOOLS.includes(tool_name) && input.description !== input.command;
  const detail = file ? basename(file) : isDescribed ? input.description : undefined;
  if (!detail) return undefined;
  return clip(redact(detail.slice(0, 2000)).replace(/\?\S+/g, ''), 60);
}

function toolEvent(kind: ToolEvent['kind'], payload: Payload, at: number): ToolEvent | undefined {
  const { tool_name: tool, tool_use_id, tool_input: input, tool_response: response } = payload;
  const callId = tool_use_id ?? (kind === 'tool-start' ? String(at) : undefined);
  if (!tool || !callId) return undefined;
  const event = { kind, callId, tool, detail: detailOf(payload) };
  if (!AGENT_TOOLS.includes(tool)) return event;
  const wasAsked = input.run_in_background;
  const launch = {
    type: input.subagent_type,
    background: response.status === 'async_launched' || (wasAsked && response.status !== 'completed'),
    agentId: response.agentId,
    failed: payload.hook_event_name === 'PostToolUseFailure',
  };
  return { ...event, launch };
}

function promptEvent(prompt: string, origin: Origin | undefined): EventBody {
  if (!prompt.startsWith('<task-notification>')) return { kind: 'prompt', origin };
  const field = (tag: string): string | undefined => new RegExp(`<${tag}>([\\w-]{1,200})<`).exec(prompt)?.[1];
  return { kind: 'task-report', taskId: field('task-id'), callId: field('tool-use-id') };
}

function bodyOf(payload: Payload, at: number, origin: Origin | undefined): EventBody | undefined {
  const runningAgents = payload.background_tasks?.flatMap(({ id, status = 'running' }) =>
    id && ['running', 'pending'].includes(status) ? id : [],
  );
  switch (payload.hook_event_name) {
    case 'UserPromptSubmit':
      return promptEvent(payload.prompt ?? '', origin);
    case 'PreToolUse':
      return toolEvent('tool-start', payload, at);
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return toolEvent('tool-end', payload, at);
    case 'SubagentStart':
      return { kind: 'agent-start', type: payload.agent_type };
    case 'SubagentStop':
      return { kind: 'agent-stop', type: payload.agent_type };
    case 'PermissionRequest':
      return { kind: 'ask', tool: payload.tool_name };
    case 'Notification':
      if (payload.notification_type === 'permission_prompt') return { kind: 'ask' };
      if (payload.notification_type !== 'idle_prompt') return undefined;
      return { kind: 'stop', outcome: { kind: 'interrupted', why: 'idle' } };
    case 'Stop':
      return { kind: 'stop', outcome: { kind: 'done' }, runningAgents };
    case 'StopFailure':
      return { kind: 'stop', outcome: { kind: 'failed', error: /^\w+$/.exec(payload.error ?? '')?.[0] } };
    case 'SessionEnd':
      return { kind: 'stop', outcome: { kind: 'interrupted', why: 'exited' } };
    default:
      return undefined;
  }
}

/** Undefined for an event that the card has no use for. */
export function toEvent(payload: Payload, at: number, origin?: Origin): CardEvent | undefined {
  const body = bodyOf(payload, at, origin);
  return body && { ...body, at, turn: payload.prompt_id, agentId: payload.agent_id };
}
