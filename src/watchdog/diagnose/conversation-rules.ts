import type { Fault, Topic } from '../../config/faults.ts';
import { toSteady } from '../../system/clock.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { isStopped } from '../../system/process.ts';
import { faultOf } from '../model/api-error.ts';
import { messagesAt, STALLED_AFTER, standingError, USUAL_INPUT_WAIT } from '../model/conversation.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Healthy, Inconclusive } from '../model/verdict.ts';
import { describeProof, toFinding } from './api-error.ts';
import * as say from './lexicon/conversation.ts';
import type { Rule, Rules } from './rule.ts';

type Health = Partial<Omit<Healthy, 'state'>> | Inconclusive;

/** The first of a dialog's two bad ticks comes this long before its alert is due. */
const FIRST_LOOK_AHEAD = SECOND;
/** Messages that are taken together are written one after the other, within far less than this. */
const SKIP_SETTLES = 5 * SECOND;
/** Some messages need no reply, so an unanswered one does not mark its session for long. */
const NO_REPLY_STANDS = 15 * MINUTE;

const undecided = (detail: string, recheckAt?: number): Inconclusive => ({
  state: 'UNKNOWN',
  detail,
  expected: true,
  recheckAt,
});

/** The link's incident tells of a claude that is gone. Meanwhile no other incident begins or ends. */
export const CANNOT_TELL = undecided(say.CANNOT_SEE_CLAUDE);

const whileRunning =
  (rule: Rule): Rule =>
  (seen) =>
    seen.session.hasClaude && (seen.claude && !isStopped(seen.claude) ? rule(seen) : CANNOT_TELL);

const onError = (fault: Fault): Rule =>
  whileRunning((seen) => {
    const error = standingError(seen.conversation, 'conversation');
    return error && faultOf(error) === fault && toFinding(error, seen);
  });

const needsInput: Rule = ({ openDialog, claude, poller, clock, session }) => {
  // Older CLIs have no registry. Their plugin starts after the last start-up dialog.
  if (!openDialog) return claude?.status === undefined && !poller && CANNOT_TELL;
  const { kind, key, since, dueAt } = openDialog;
  const firstLookAt = dueAt - FIRST_LOOK_AHEAD;
  if (clock.now < firstLookAt) return undecided(say.DIALOG_IS_NEW, firstLookAt);
  return { ...say.needsInput(kind, session), key, since, notBefore: dueAt };
};

const turnStalled: Rule = ({ stalledSince: since = Infinity, claude, clock, session }) => {
  if (claude?.status === undefined) return CANNOT_TELL;
  return clock.now - since >= STALLED_AFTER && { ...say.turnStalled(clock.now - since, session), since };
};

const inputIgnored: Rule = (seen) => {
  const { conversation, queuedSince: since = Infinity, clock, session } = seen;
  const skipped = messagesAt(conversation, 'skipped').at(-1);
  if (skipped) {
    const { arrivedWall, id } = skipped;
    const finding = say.messageSkipped(arrivedWall, seen);
    return { ...finding, since: toSteady(clock, arrivedWall), key: String(id), settle: SKIP_SETTLES };
  }
  const wait = session.settings.input_wait ?? USUAL_INPUT_WAIT;
  return clock.now - since >= wait && { ...say.inputIgnored(session), since, key: 'idle' };
};

const noReply: Rule = ({ conversation, claude, poller, outage, toolsGoneSince, clock, session }) => {
  const message = messagesAt(conversation, 'unanswered').at(-1);
  if (!message || clock.wall - message.stageWall > NO_REPLY_STANDS) return undefined;
  const isExplained = conversation?.lastTurnFailed || !poller || outage || toolsGoneSince !== undefined;
  const isFree = claude?.status === 'idle' || claude?.status === 'shell';
  if (isExplained || !isFree) return undecided(say.REPLY_MAY_COME);
  const since = toSteady(clock, message.stageWall);
  // A background command starts another turn when it ends, but it may be a server that never does.
  const notBefore = claude.status === 'shell' ? since + USUAL_INPUT_WAIT : undefined;
  return { ...say.noReply(session), key: `${message.chatId}:${message.id}`, since, notBefore };
};

export const CONVERSATION_RULES: Rules = {
  SERVER_LOST: ({ toolsGoneSince: since, claude, session }) =>
    claude && since !== undefined && { ...say.serverLost(session, claude.server), since },
  NEEDS_INPUT: whileRunning(needsInput),
  CONTEXT_FULL: onError('CONTEXT_FULL'),
  API_ERROR: onError('API_ERROR'),
  TURN_STALLED: whileRunning(turnStalled),
  INPUT_IGNORED: whileRunning(inputIgnored),
  NO_REPLY: whileRunning(noReply),
};

function describeLink({ backlog, outage, conversation, clock, session }: Snapshot): Health {
  if (backlog && 'recheckAt' in backlog) {
    return outage ? { state: 'STARTING', detail: say.AWAITING_DELIVERY, ...backlog } : backlog;
  }
  if (!outage || !session.hasClaude) return { backlog };
  // A reply can fail up to a tick before the outage is first seen.
  const wasCutOff = messagesAt(conversation, 'cut-off').some(
    ({ stageWall }) => toSteady(clock, stageWall) >= outage.since - MINUTE,
  );
  const canCarryOn = wasCutOff && !conversation?.error;
  return { backlog: backlog ?? { known: false }, ...(canCarryOn && { proof: say.WAS_CUT_OFF, cures: ['continue'] }) };
}

/** What a topic's healthy verdict says beyond its state, such as what proves that its incident is over. */
export function describeHealth(topic: Topic, seen: Snapshot): Health {
  switch (topic) {
    case 'link':
      return describeLink(seen);
    case 'conversation':
      return describeProof(topic, [seen]);
    case 'dialog':
      return { proof: say.DIALOG_IS_GONE };
    case 'queue':
      return { proof: seen.claude?.status === 'idle' ? say.IS_READY : say.IS_AT_WORK };
    default:
      return {};
  }
}
