import { fstatSync } from 'node:fs';
import * as z from 'zod/mini';
import { redact } from '../../system/errors.ts';
import { parseJson, withFile } from '../../system/files.ts';
import { lenient } from '../../system/lenient.ts';
import { linesBackwards } from '../../system/tail.ts';
import { clip } from '../../telegram/text.ts';
import type { Conversation } from '../model/conversation.ts';
import { parseResetTime } from './reset-time.ts';

const text = lenient(z.string());
const Block = z.object({ type: text, text, name: text });
const Entry = z.object({
  type: z.string(),
  timestamp: z.string(),
  subtype: text,
  operation: text,
  error: text,
  isSidechain: lenient(z.boolean()),
  isApiErrorMessage: lenient(z.boolean()),
  quotaLimits: lenient(z.object({ resetsAt: z.number() })),
  message: lenient(z.object({ model: text, content: lenient(z.union([z.string(), z.array(Block)])) })),
});
type Entry = z.infer<typeof Entry> & { wall: number };

/** How far past the last answer to look for queued input and the start of the turn. */
const CONTEXT_BYTES = 64 * 1024;
const MOST_QUEUED = 50;
const REPLY_TOOL = /telegram.*__(reply|react|edit_message)$/;
const PRIVATE_MESSAGE = /^\s*<channel\s(?=[^>]*\bsource="[^">]*telegram)(?=[^>]*\bchat_id="\d+")/;

function blocksOf({ message }: Entry): Partial<z.infer<typeof Block>>[] {
  return typeof message?.content === 'string' ? [{ type: 'text', text: message.content }] : (message?.content ?? []);
}

function isAnswer(entry: Entry): boolean {
  return entry.type === 'assistant' && (entry.isApiErrorMessage === true || entry.message?.model !== '<synthetic>');
}

function toError(entry: Entry): Conversation['error'] {
  const said = clip(redact(blocksOf(entry)[0]?.text ?? ''), 160);
  const kind = /^prompt is too long|^context limit reached/i.test(said) ? 'context_full' : (entry.error ?? 'unknown');
  const resetsWall = entry.quotaLimits ? entry.quotaLimits.resetsAt * 1000 : parseResetTime(said, entry.wall);
  return { kind, text: said, wall: entry.wall, resetsWall };
}

function apply(conversation: Conversation, entry: Entry): void {
  const { turn, queuedWall } = conversation;
  if (entry.type === 'queue-operation') {
    // Forgetting too much only misses a fault, so anything but a single removal empties the queue.
    if (entry.operation === 'enqueue') queuedWall.splice(MOST_QUEUED, 1, entry.wall);
    else queuedWall.splice(0, entry.operation === 'remove' ? 1 : Infinity);
  } else if (isAnswer(entry)) {
    conversation.error = entry.isApiErrorMessage ? toError(entry) : undefined;
    if (!conversation.error) conversation.lastAnswerWall = entry.wall;
    if (turn)
      turn.replied ||= Boolean(conversation.error) || blocksOf(entry).some(({ name }) => REPLY_TOOL.test(name ?? ''));
  } else if (entry.type === 'user' && PRIVATE_MESSAGE.test(blocksOf(entry)[0]?.text ?? '')) {
    conversation.turn = { id: entry.timestamp, replied: false, ended: false };
  } else if (entry.subtype === 'turn_duration' && turn) {
    turn.ended = true;
  } else if (entry.subtype === 'compact_boundary' && conversation.error?.kind === 'context_full') {
    conversation.error = undefined;
  }
}

/** Folds in what the transcript has gained since the last look, reading back no farther than it must. */
export function followTranscript(last: Conversation | undefined, file: string, claudeStartWall: number): Conversation {
  // /clear starts a new file. That cures a full context, and no other error.
  const error = last?.error?.kind === 'context_full' ? undefined : last?.error;
  const conversation =
    last?.file === file ? last : { ...last, file, offset: 0, queuedWall: [], error, turn: undefined };
  withFile(file, (fd) => {
    const { size, mtimeMs } = fstatSync(fd);
    conversation.changedWall = mtimeMs;
    const from = size < conversation.offset ? 0 : conversation.offset;
    const entries: Entry[] = [];
    let answerAt: number | undefined;
    let readFrom: number | undefined;
    for (const line of linesBackwards(fd, from, size)) {
      if (readFrom === undefined) conversation.offset = line.end;
      readFrom = line.start;
      const parsed = parseJson(line.text, Entry);
      const wall = Date.parse(parsed?.timestamp ?? '');
      if (wall < claudeStartWall && parsed?.type === 'assistant') break;
      if (parsed && wall >= claudeStartWall && !parsed.isSidechain) {
        const entry = { ...parsed, wall };
        entries.push(entry);
        if (isAnswer(entry)) answerAt ??= line.start;
      }
      if (answerAt !== undefined && answerAt - line.start > CONTEXT_BYTES) break;
    }
    // What was skipped may have emptied the queue or held the reply.
    if (readFrom !== undefined && readFrom > from) Object.assign(conversation, { queuedWall: [], turn: undefined });
    for (const entry of entries.reverse()) apply(conversation, entry);
  });
  return conversation;
}
