import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { attempt, attemptJson } from '../../system/files.ts';
import type { ApiError, ErrorTopic, Proof } from '../model/api-error.ts';
import { type Conversation, standingError } from '../model/conversation.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';

const SavedLogin = z.lazy(() => z.object({ claudeAiOauth: z.object({ expiresAt: z.number() }) }));

export function endError(conversation: Conversation, topic: ErrorTopic, proof: Proof): void {
  const ended = standingError(conversation, topic);
  if (!ended) return;
  if (ended === conversation.error) conversation.error = conversation.earlierError;
  conversation.earlierError = undefined;
  conversation.proofs = { ...conversation.proofs, [topic]: proof };
}

export function endLimitsThatHaveReset(conversation: Conversation, wall: number): void {
  for (const topic of ['conversation', 'account'] as const) {
    const resetsWall = standingError(conversation, topic)?.resetsWall ?? Infinity;
    if (resetsWall <= wall) endError(conversation, topic, { by: 'reset', wall: resetsWall });
  }
}

/** A login from the shell shows only in the credentials file. MCP servers write there too, so its expiry must change. */
export function followLogin({ claude, clock }: Snapshot, memory: SessionMemory): void {
  const { conversation } = memory;
  const error = standingError(conversation, 'account');
  if (!conversation || error?.kind !== 'authentication_failed') {
    memory.login = undefined;
    return;
  }
  // A claude with a key in its environment does not use the saved login.
  if (!claude || claude.account !== claude.configDir) return;
  const file = join(claude.configDir, '.credentials.json');
  const expiresWall = attemptJson(file, SavedLogin)?.claudeAiOauth.expiresAt ?? 0;
  if (memory.login?.expiresWall !== expiresWall) {
    memory.login = { expiresWall, savedWall: attempt(() => statSync(file).mtimeMs) ?? 0 };
  }
  const { savedWall } = memory.login;
  if (savedWall > error.wall && expiresWall > clock.wall) {
    endError(conversation, 'account', { by: 'login', wall: savedWall });
  }
}

/** What another session of the same account has seen that ends this error. */
function proofFrom(session: string, { conversation }: SessionMemory, error: ApiError): Proof | undefined {
  const answerWall = conversation?.lastAnswerWall ?? 0;
  if (answerWall > error.wall) return { by: 'answer', wall: answerWall, session };
  const proof = conversation?.proofs?.account;
  const isLoggedIn = proof?.by === 'login' && error.kind === 'authentication_failed';
  const hasReset = proof?.by === 'reset' && error.kind === 'rate_limit' && !error.resetsWall;
  return (isLoggedIn || hasReset) && proof.wall > error.wall ? proof : undefined;
}

/** Ends each account error for which another session has proof. This is remembered, so it outlasts that session. */
export function shareProof(memories: Record<string, SessionMemory>): void {
  const all = Object.entries(memories);
  for (const [, { conversation, account }] of all) {
    const error = standingError(conversation, 'account');
    if (!conversation || !error || !account) continue;
    const [proof] = all.flatMap(([name, other]) => (other.account === account && proofFrom(name, other, error)) || []);
    if (proof) endError(conversation, 'account', proof);
  }
}
