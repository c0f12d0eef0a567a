import { formatTime } from '../../../system/time.ts';
import { joined } from '../../../system/words.ts';
import { type ApiError, type ErrorKind, isErrorKind, type Proof } from '../../model/api-error.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Finding } from '../../model/verdict.ts';

const NO_RESTART = 'A restart does not help.';
const CLEAR_LOSES = '/clear starts a new conversation and forgets this one.';

/** `resets` is a sentence about when the limit ends, where Claude Code gave a time. */
type Wording = (name: string, resets: string | undefined) => Finding;

const BY_KIND: Record<ErrorKind, Wording> = {
  authentication_failed: (name) => ({
    detail: 'Claude Code is logged out.',
    advice: `To fix: type /login in the session. ${NO_RESTART}`,
    botAdvice: `To fix: /login ${name}`,
    cures: ['login'],
  }),
  bad_key: () => ({
    detail: 'The API key was refused.',
    advice: 'To fix: replace the key that claude is started with, and start it again.',
  }),
  no_access: (name) => ({
    detail: 'The account may not use Claude Code.',
    advice: 'To fix: ask its administrator, or type /login in the session to use another account.',
    botAdvice: `To fix: ask its administrator, or use another account: /login ${name}`,
    cures: ['login'],
  }),
  no_credit: () => ({
    detail: 'The account is out of credit, or at its spend limit.',
    advice: 'To fix: add credit or raise the limit in its billing settings, then write again. Waiting does not help.',
  }),
  rate_limit: (_, resets) => ({
    detail: 'The account has hit a limit.',
    advice: resets ?? `Claude Code gave no reset time: write again in a few minutes. ${NO_RESTART}`,
  }),
  context_full: (name) => ({
    detail: 'The conversation no longer fits in the model’s context.',
    advice: `To fix: type /compact in the session and write again. If that fails too, ${CLEAR_LOSES}`,
    botAdvice: `To fix: /type ${name} /compact and write again. If that fails too, /type ${name} ${CLEAR_LOSES}`,
    cures: ['compact', 'clear'],
  }),
  model: (name, resets) => ({
    detail: 'The session’s model cannot be used now.',
    advice: joined(' ', ['To go on: choose another with /model in the session, then write again.', resets]),
    botAdvice: joined(' ', [`To go on: choose another with /type ${name} /model and write again.`, resets]),
  }),
  throttled: () => ({
    detail: 'Anthropic is slowing requests for a while. This is not your account’s limit.',
    advice: `Write again in a minute or two. ${NO_RESTART}`,
    cures: ['continue'],
  }),
  refused: (name) => ({
    detail: 'The API refused Claude’s request.',
    advice: `If its cause stays in the conversation, every message will fail until you type /clear in the session. ${NO_RESTART}`,
    botAdvice: `If its cause stays in the conversation, every message will fail until you send /type ${name} /clear`,
    cures: ['clear'],
  }),
  poisoned: (name) => ({
    detail: 'Every message fails with the same error, so its cause is in the conversation.',
    advice: `To fix: type /clear in the session, which forgets this conversation. ${NO_RESTART}`,
    botAdvice: `To fix: /type ${name} ${CLEAR_LOSES}`,
    cures: ['compact', 'clear'],
  }),
};

const otherError: Wording = () => ({
  detail: 'Claude’s last turn ended in an API error.',
  advice: `Write again to retry. ${NO_RESTART}`,
  cures: ['continue'],
});

export function apiError({ kind, text, resetsWall }: ApiError, { session, clock }: Snapshot): Finding {
  const time = resetsWall && formatTime(resetsWall, clock.wall, session.settings.timezone);
  const resets = time ? `It resets at ${time}; you will be told.` : undefined;
  const finding = (isErrorKind(kind) ? BY_KIND[kind] : otherError)(session.name, resets);
  return { ...finding, detail: `${finding.detail} Claude Code says: “${text || kind}”` };
}

const PROOFS: Record<Proof['by'], string> = {
  answer: 'Claude has answered again.',
  'new-conversation': 'A new conversation has begun. Send again what got no answer.',
  login: 'The account has been logged in again.',
  reset: 'The limit has reset.',
};

/** `cutOff` names the sessions whose last turn failed, which Claude Code does not retry. */
export function errorIsOver({ by, session }: Proof, cutOff: string[]): string {
  return joined(' ', [
    session ? `Claude has answered in ${session}, which uses the same account.` : PROOFS[by],
    cutOff.length > 0 && `The last message in ${cutOff.join(', ')} got no answer: write again, or say to carry on.`,
  ]);
}
