import { existsSync, fstatSync } from 'node:fs';
import { basename } from 'node:path';
import { withFile } from '../../system/files.ts';
import { findAlive, isSame } from '../../system/process.ts';
import { linesBackwards } from '../../system/tail.ts';
import { faultOf } from '../model/api-error.ts';
import { type Conversation, messagesAt, standingError } from '../model/conversation.ts';
import type { Claude } from '../model/processes.ts';
import { recordError } from './api-error.ts';
import { abandonMessages, followMessages, type Reading, type Traffic } from './messages.ts';
import { endError } from './proof.ts';
import { parseEvent, type TranscriptEvent } from './transcript-events.ts';

type Writer = Pick<Claude, 'pid' | 'start' | 'startWall' | 'transcript' | 'status' | 'server'>;

/** How much a look parses before the newest answer or error: in a file that it follows, and in a new one. */
const FOLLOWED_BYTES = 4 * 2 ** 20;
const FIRST_BYTES = 256 * 1024;
/** Only a cure of their own ends these: another model, or money. */
const OUTLAST_CONVERSATION = ['model', 'billing_error'];

/** What the file has gained, oldest first. Moves the conversation's offset past it. */
function readEvents(conversation: Conversation, reading: Reading): TranscriptEvent[] {
  const read = (fd: number): TranscriptEvent[] => {
    const { size, mtimeMs } = fstatSync(fd);
    const wasCut = size < conversation.offset;
    const from = wasCut ? 0 : conversation.offset;
    const fromWall = from > 0 ? 0 : ((wasCut ? conversation.changedWall : conversation.fromWall) ?? 0);
    const events: TranscriptEvent[] = [];
    let [offset, readFrom] = [from, from];
    let allowance = Infinity;
    for (const line of linesBackwards(fd, from, size)) {
      offset = Math.max(offset, line.end);
      readFrom = line.start;
      const event = parseEvent(line.text);
      const endsRequest = event?.type === 'answer' || event?.type === 'error';
      if (event && event.wall >= fromWall) events.push(event);
      else if (endsRequest) readFrom = from;
      if (endsRequest) allowance = Math.min(allowance, from > 0 ? FOLLOWED_BYTES : FIRST_BYTES);
      allowance -= line.text?.length ?? 0;
      if (readFrom === from || allowance < 0) break;
    }
    Object.assign(conversation, { offset, changedWall: mtimeMs });
    if (readFrom > from) {
      // The part that was passed over may have emptied the queue or held the reply.
      Object.assign(conversation, { queuedWall: [], messages: undefined });
      reading.hasGap = true;
    }
    return events.reverse();
  };
  try {
    return withFile(conversation.file, read) ?? [];
  } catch {
    reading.hasGap = true;
    return [];
  }
}

function apply(conversation: Conversation, event: TranscriptEvent, reading: Reading): void {
  const { type, wall } = event;
  followMessages(conversation, event, reading);
  if (type === 'prompt' || type === 'answer' || type === 'results') conversation.progressWall = wall;
  if (type === 'prompt') conversation.promptWall = wall;
  if (type === 'error') recordError(conversation, event.error);
  if (type === 'answer') {
    endError(conversation, 'conversation', { by: 'answer', wall });
    endError(conversation, 'account', { by: 'answer', wall });
    const offersPlan = event.calls.some(({ name }) => name === 'ExitPlanMode') || undefined;
    Object.assign(conversation, { lastAnswerWall: wall, lastTurnFailed: undefined, offersPlan });
  }
  const accountError = standingError(conversation, 'account');
  if (type === 'login' && accountError && faultOf(accountError) === 'LOGIN_EXPIRED') {
    endError(conversation, 'account', { by: 'login', wall });
  }
}

/** For a moment after it starts, and in the list of conversations to resume, claude names one that it will not use. */
function settledTranscript({ transcript, status }: Writer): string | undefined {
  const isAtPrompt = status !== undefined && status !== 'waiting';
  return transcript && (isAtPrompt || existsSync(transcript)) ? transcript : undefined;
}

function switchTo(conversation: Conversation, file: string, fromWall: number, wall: number): void {
  // A conversation keeps its name when it moves to another project's folder.
  if (basename(file) !== basename(conversation.file)) {
    if (!OUTLAST_CONVERSATION.includes(standingError(conversation, 'conversation')?.kind ?? '')) {
      endError(conversation, 'conversation', { by: 'new-conversation', wall });
    }
    const messages = messagesAt(conversation, 'queued', 'skipped');
    Object.assign(conversation, { messages, lastTurnFailed: undefined });
  }
  Object.assign(conversation, { file, offset: 0, fromWall, queuedWall: [] });
}

/**
 * Brings the conversation up to date, in place, with what its transcripts have gained. It outlives each claude, so that
 * a restart ends no error.
 */
export function followTranscript(
  last: Conversation | undefined,
  claude: Writer | undefined,
  wall: number,
): Traffic & { conversation?: Conversation } {
  const reading: Reading = { arrived: [], dropped: [], server: claude?.server };
  const file = claude && settledTranscript(claude);
  const conversation = last ?? (file ? { file, offset: 0, queuedWall: [] } : undefined);
  if (!conversation) return reading;
  const lastChangedWall = conversation.changedWall ?? 0;
  conversation.fromWall ??= claude?.startWall;

  const events = readEvents(conversation, reading);
  const isReplaced = claude && conversation.writer && !isSame(claude, conversation.writer);
  const isOld = (event: TranscriptEvent): boolean => Boolean(isReplaced && event.wall < claude.startWall);
  for (const event of events.filter(isOld)) apply(conversation, event, reading);
  if (isReplaced) {
    const queued = abandonMessages(conversation, wall);
    // A claude that still runs may yet take them.
    if (!findAlive(conversation.writer)) reading.dropped = queued;
  }
  for (const event of events.filter((each) => !isOld(each))) apply(conversation, event, reading);

  if (claude) conversation.writer = { pid: claude.pid, start: claude.start };
  if (claude && file && file !== conversation.file) {
    switchTo(conversation, file, Math.max(claude.startWall, lastChangedWall), wall);
    for (const event of readEvents(conversation, reading)) apply(conversation, event, reading);
  }
  return { ...reading, conversation };
}
