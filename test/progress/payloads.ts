// Hook payloads in the shapes that Claude Code sends.
const hook = (hook_event_name: string, fields = {}) => ({
  session_id: 'one',
  prompt_id: 'p1',
  hook_event_name,
  ...fields,
});

export const tagged = (chatId: number | string, text = 'hello', attributes = '') =>
  `<channel source="plugin:telegram:telegram" chat_id="${chatId}" message_id="7" user="tester"${attributes}>\n${text}\n</channel>`;

export const prompt = (text: string, more = {}) => hook('UserPromptSubmit', { prompt: text, ...more });
export const pre = (tool_use_id: string, tool_name: string, tool_input = {}, more = {}) =>
  hook('PreToolUse', { tool_use_id, tool_name, tool_input, ...more });
export const post = (start: object, tool_response: unknown = {}) => ({
  ...start,
  hook_event_name: 'PostToolUse',
  tool_response,
});
export const agentCall = (id: string, description: string, input = {}) =>
  pre(id, 'Agent', { description, prompt: 'SECRET task', subagent_type: 'Explore', ...input });
export const launched = (start: object, agentId: string) => post(start, { status: 'async_launched', agentId });
export const agentStart = (agent_id: string, more = {}) =>
  hook('SubagentStart', { agent_id, agent_type: 'Explore', ...more });
export const agentStop = (agent_id: string, more = {}) =>
  hook('SubagentStop', { agent_id, agent_type: 'Explore', ...more });
export const report = (id: string, prompt_id: string) =>
  prompt(`<task-notification>\n<task-id>${id}</task-id>\n<result>SECRET</result>`, { prompt_id });
export const stop = (running: string[] = [], more = {}) =>
  hook('Stop', {
    last_assistant_message: 'SECRET answer',
    background_tasks: running.map((id) => ({ id, type: 'subagent', status: 'running' })),
    ...more,
  });
export const failure = (error: string) => hook('StopFailure', { error, error_details: 'SECRET' });
export const ask = (tool_name: string) => hook('PermissionRequest', { tool_name });
export const notice = (notification_type: string) => hook('Notification', { notification_type });
export const sessionEnd = () => hook('SessionEnd', { reason: 'clear', prompt_id: 'other' });
