import { attempt } from '../system/files.ts';

// Read by hand, because loading zod would double what the hook adds to a Node start.
// A field of another shape counts as absent: payloads change with Claude Code's version.
type Fields = Record<string, unknown>;
const fieldsOf = (value: unknown): Fields => Object(value);
const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const name = (value: unknown): string | undefined => /^[\w:.@ -]{0,200}$/.exec(text(value) ?? '\n')?.[0];

export interface Payload {
  session_id: string;
  hook_event_name?: string;
  transcript_path?: string;
  prompt_id?: string;
  prompt?: string;
  agent_id?: string;
  agent_type?: string;
  tool_name?: string;
  tool_use_id?: string;
  tool_input: {
    file_path?: string;
    description?: string;
    command?: string;
    subagent_type?: string;
    run_in_background: boolean;
  };
  tool_response: { status?: string; agentId?: string };
  background_tasks?: { id?: string; status?: string }[];
  notification_type?: string;
  error?: string;
}

/** Undefined unless it is JSON with a session id that is safe in a file name. */
export function parsePayload(json: string): Payload | undefined {
  const given = fieldsOf(attempt(() => JSON.parse(json)));
  const session_id = /^[\w-]{1,64}$/.exec(text(given.session_id) ?? '')?.[0];
  if (!session_id) return undefined;
  const input = fieldsOf(given.tool_input);
  const response = fieldsOf(given.tool_response);
  const tasks = Array.isArray(given.background_tasks) ? given.background_tasks.map(fieldsOf) : undefined;
  return {
    session_id,
    hook_event_name: name(given.hook_event_name),
    transcript_path: text(given.transcript_path),
    prompt_id: name(given.prompt_id),
    prompt: text(given.prompt),
    agent_id: name(given.agent_id),
    agent_type: name(given.agent_type),
    tool_name: name(given.tool_name),
    tool_use_id: name(given.tool_use_id),
    tool_input: {
      file_path: text(input.file_path ?? input.notebook_path),
      description: text(input.description),
      command: text(input.command),
      subagent_type: name(input.subagent_type),
      run_in_background: input.run_in_background === true,
    },
    tool_response: { status: name(response.status), agentId: name(response.agentId) },
    background_tasks: tasks?.map(({ id, status }) => ({ id: name(id), status: name(status) })),
    notification_type: name(given.notification_type),
    error: name(given.error),
  };
}
