import { SECOND } from '../../system/duration.ts';
import { type Conversation, isInQueue, isSameMessage, type Message, messagesAt } from '../model/conversation.ts';
import type { MessageRef } from '../model/verdict.ts';
import type { Inbound, ToolResult, TranscriptEvent } from './transcript-events.ts';

/** What one look adds to the picture of a delivery. */
export interface Traffic {
  /** Messages that reached Claude Code, each with the time at which it did. */
  arrived: (Inbound & { wall: number })[];
  /** Messages that were in the queue of a claude that has ended. */
  dropped: MessageRef[];
  /** Part of the transcript was not read, so a message may have arrived unseen. */
  hasGap?: boolean;
}

export interface Reading extends Traffic {
  /** The name of the channel's MCP server, while a claude runs. */
  server?: string;
}

const MOST_QUEUED = 50;
const MOST_REMEMBERED = 10;
const REPLY_TOOL = /telegram.*__(reply|react|edit_message|send\w*)$/i;
/** A message that comes this long after the skip was written after the alert, so the owner has moved on. */
const SKIP_TOLD_WITHIN = 90 * SECOND;

function remove(conversation: Conversation, isGone: (message: Message) => boolean): void {
  conversation.messages = conversation.messages?.filter((message) => !isGone(message));
}

function moveTo(stage: Message['stage'], messages: Message[], stageWall: number): void {
  for (const message of messages) Object.assign(message, { stage, stageWall });
}

/** The message's record, which is made if this is the first that is seen of it. */
function track(conversation: Conversation, inbound: Inbound, wall: number, reading: Reading): Message {
  const { messages = [] } = conversation;
  const known = messages.find((each) => isSameMessage(each, inbound));
  if (known) return known;
  const message: Message = {
    chatId: inbound.chatId,
    id: inbound.id,
    stage: 'queued',
    arrivedWall: wall,
    stageWall: wall,
  };
  conversation.messages = [...messages.slice(1 - MOST_QUEUED), message];
  reading.arrived.push({ ...inbound, wall });
  return message;
}

function take(conversation: Conversation, message: Message, wall: number): void {
  const { recentlyTaken = [] } = conversation;
  const { chatId, id, arrivedWall } = message;
  const earlier = messagesAt(conversation, 'queued').filter((other) =>
    other.chatId === chatId ? other.id < id : other.arrivedWall < arrivedWall,
  );
  moveTo('skipped', earlier, wall);
  moveTo('taken', [message], wall);
  // One reply answers all that Claude has taken from a chat, so the newest message stands for the others.
  remove(conversation, (other) =>
    other.stage === 'skipped'
      ? arrivedWall - other.stageWall > SKIP_TOLD_WITHIN
      : other !== message && other.chatId === chatId && !isInQueue(other),
  );
  const others = recentlyTaken.filter((other) => !isSameMessage(other, message));
  conversation.recentlyTaken = [...others.slice(1 - MOST_REMEMBERED), { chatId, id }];
}

function applyResult(conversation: Conversation, { id, status }: ToolResult, wall: number, { server }: Reading): void {
  const call = conversation.calls?.find((each) => each.id === id);
  if (!call) return;
  conversation.calls = conversation.calls?.filter((each) => each !== call);
  // A tool name that the model made up gets the same error as a tool that is gone.
  const isChannelTool = ['reply', 'react', 'edit_message'].some(
    (tool) => call.name === `mcp__${server?.replace(/[^\w-]/g, '_')}__${tool}`,
  );
  if (status === 'ok') {
    remove(conversation, (message) => !isInQueue(message) && (call.chatId ?? message.chatId) === message.chatId);
    if (isChannelTool) conversation.toolsGoneWall = undefined;
  } else if (status === 'no-such-tool' && isChannelTool) {
    conversation.toolsGoneWall = conversation.promptWall ?? wall;
    moveTo('cut-off', messagesAt(conversation, 'taken'), wall);
  }
}

/** Follows each private message, and all queued input, through one event. */
export function followMessages(conversation: Conversation, event: TranscriptEvent, reading: Reading): void {
  const { wall } = event;
  const takeAll = (messages: Inbound[]): void => {
    for (const each of messages) take(conversation, track(conversation, each, wall, reading), wall);
  };
  switch (event.type) {
    case 'enqueue':
      conversation.queuedWall.splice(MOST_QUEUED, 1, wall);
      for (const each of event.messages) track(conversation, each, wall, reading);
      if (event.messages.length > 0) conversation.showsQueued = true;
      return;
    case 'dequeue':
      // It does not say how much was taken. Forgetting too much only misses a fault.
      conversation.queuedWall = [];
      return;
    case 'remove':
      conversation.queuedWall.shift();
      takeAll(event.messages ?? messagesAt(conversation, 'queued').slice(0, 1));
      return;
    case 'prompt':
    case 'mid-turn':
      takeAll(event.messages);
      if (event.messages.length > 0) conversation.showsTaken = true;
      if (event.type === 'prompt' && event.isUnfamiliar) {
        // It may be a queued message in a new format.
        conversation.showsTaken = undefined;
        remove(conversation, isInQueue);
      }
      return;
    case 'answer': {
      if (conversation.lastTurnFailed) moveTo('taken', messagesAt(conversation, 'cut-off'), wall);
      const replies = event.calls.filter(({ name }) => REPLY_TOOL.test(name));
      if (replies.length > 0) conversation.calls = [...(conversation.calls ?? []), ...replies].slice(-MOST_REMEMBERED);
      return;
    }
    case 'results':
      for (const result of event.results) applyResult(conversation, result, wall, reading);
      return;
    case 'error':
      moveTo('cut-off', messagesAt(conversation, 'taken'), wall);
      return;
    case 'turn-end':
      moveTo('unanswered', messagesAt(conversation, 'taken'), wall);
      return;
    case 'interrupt':
      // Whoever pressed Esc knows that no reply will come.
      remove(conversation, ({ stage }) => stage === 'taken');
      return;
  }
}

/** A claude's queue and its turn end with it. Returns the queued messages that the owner has not been told of. */
export function abandonMessages(conversation: Conversation, wall: number): MessageRef[] {
  const queued = messagesAt(conversation, 'queued');
  remove(conversation, isInQueue);
  moveTo('cut-off', messagesAt(conversation, 'taken'), wall);
  Object.assign(conversation, { queuedWall: [], calls: undefined, toolsGoneWall: undefined, offersPlan: undefined });
  return queued;
}
