import { HOUR, SECOND } from '../../system/duration.ts';
import { redact } from '../../system/errors.ts';
import { clip } from '../../telegram/text.ts';
import { type ApiError, type ErrorKind, faultOf, firstWallOf, topicOf } from '../model/api-error.ts';
import { type Conversation, standingError } from '../model/conversation.ts';
import { parseResetTime } from './reset-time.ts';

/** An error as Claude Code writes it in a transcript. */
export interface RecordedError {
  name?: string;
  status?: number;
  text: string;
  wall: number;
  /** In seconds. */
  resetsAt?: number;
}

const LONGEST_QUOTE = 200;
/** The API's response body, which older CLIs print whole. Only its message is meant for people. */
const JSON_BODY = /\{.*?"message":\s*"((?:[^"\\]|\\.)*)".*/s;
/** The limits of a whole account are written in lower case: "session limit", "weekly limit". */
const ONE_MODEL = /\/model\b|[Ss]witch models|\byour (?:[A-Z]\w+(?: [\d.]+)?|fast) limit/;
const OUT_OF_MONEY = /spend(?:ing)? (?:limit|cap)|usage credits|extra usage|credit balance/i;

function kindOf({ name = 'unknown', status }: RecordedError, text: string, hasReset: boolean): ErrorKind | string {
  if (/^prompt is too long|^context limit reached/i.test(text)) return 'context_full';
  if (name === 'billing_error') return 'no_credit';
  if (name === 'oauth_org_not_allowed' || /organization (?:has been disabled|does not have access)/i.test(text)) {
    return 'no_access';
  }
  if (name === 'authentication_failed') return /API key/i.test(text) && !text.includes('/login') ? 'bad_key' : name;
  if (/not your usage limit/i.test(text)) return 'throttled';
  if (ONE_MODEL.test(text)) return 'model';
  if (name === 'rate_limit') return OUT_OF_MONEY.test(text) && !hasReset ? 'no_credit' : name;
  const code = status ?? Number(/^API Error: (\d{3})\b/.exec(text)?.[1]);
  return name === 'invalid_request' || code === 400 || code === 413 ? 'refused' : name;
}

export function classifyError(recorded: RecordedError): ApiError {
  const { wall, resetsAt } = recorded;
  const sentence = recorded.text.slice(0, 10 * LONGEST_QUOTE).replace(JSON_BODY, '$1');
  const saidResetsWall = parseResetTime(sentence, wall);
  const resetsWall = resetsAt ? resetsAt * SECOND : saidResetsWall;
  const kind = kindOf(recorded, sentence, saidResetsWall !== undefined);
  const text = clip(redact(sentence.replace(/\|\d{10}\b/, '')), LONGEST_QUOTE);
  // Claude Code can attach the quota's reset time to an error that waiting does not cure.
  const willReset = (kind === 'rate_limit' || kind === 'model') && (resetsWall ?? 0) > wall;
  return { kind, text, wall, resetsWall: willReset ? resetsWall : undefined };
}

/** Counts, times and request ids differ between two occurrences of one error. */
const withoutNumbers = (text: string): string => text.replace(/\w*\d\w*/g, '');

/** The error that stands when `error` follows `last`. A repeat keeps the first one's time, and so is not told again. */
function combine(last: ApiError | undefined, error: ApiError): ApiError {
  if (!last) return error;
  const repeat = { ...error, firstWall: firstWallOf(last) };
  if (faultOf(error) !== 'API_ERROR') return error.kind === last.kind ? repeat : error;
  if (withoutNumbers(error.text) !== withoutNumbers(last.text)) return error;
  if (error.kind === 'refused') return { ...(last.kind === 'refused' ? error : repeat), kind: 'poisoned' };
  // An overload that returns after hours is news to the owner, whose message has just failed.
  return error.wall - last.wall < HOUR ? repeat : error;
}

export function recordError(conversation: Conversation, error: ApiError): void {
  const topic = topicOf(error);
  const last = standingError(conversation, topic);
  conversation.earlierError = standingError(conversation, topic === 'account' ? 'conversation' : 'account');
  conversation.error = combine(last, error);
  conversation.lastTurnFailed = true;
}
