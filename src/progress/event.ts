import type { ProcessId } from '../system/process.ts';

/** Where a Telegram prompt came from, and which claude got it. */
export interface Origin {
  chatId: string;
  topicId?: number;
  messageId?: number;
  botId: string;
  channelDir: string;
  claudeDir: string;
  claude?: ProcessId;
  transcript?: string;
}

export type Interruption = 'exited' | 'idle' | 'lost';
export type TurnEnd =
  { kind: 'done' } | { kind: 'failed'; error?: string } | { kind: 'interrupted'; why: Interruption };

export interface ToolEvent {
  kind: 'tool-start' | 'tool-end';
  callId: string;
  tool: string;
  /** A file's base name or a description. */
  detail?: string;
  /** For a call that starts an agent. */
  launch?: { type?: string; background?: boolean; agentId?: string; failed?: boolean };
}

export type EventBody =
  | ToolEvent
  | { kind: 'prompt'; origin?: Origin }
  | { kind: 'task-report'; taskId?: string; callId?: string }
  | { kind: 'agent-start' | 'agent-stop'; type?: string }
  | { kind: 'ask'; tool?: string }
  | { kind: 'stop'; outcome: TurnEnd; runningAgents?: string[] };

/** The part of a hook's payload that is stored. */
export type CardEvent = EventBody & {
  /** When the hook's process started, which is closer to the true order than when it finished. */
  at: number;
  /** Claude Code's prompt id. */
  turn?: string;
  /** Absent in the main conversation. */
  agentId?: string;
};

export function isGroup({ chatId }: Pick<Origin, 'chatId'>): boolean {
  return chatId.startsWith('-');
}
