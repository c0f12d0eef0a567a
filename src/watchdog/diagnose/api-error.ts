import { toSteady } from '../../system/clock.ts';
import { type ApiError, type ErrorTopic, firstWallOf } from '../model/api-error.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Finding, Healthy } from '../model/verdict.ts';
import * as say from './lexicon/api-error.ts';

export function toFinding(error: ApiError, seen: Snapshot, firstWall: number = firstWallOf(error)): Finding {
  return { ...say.apiError(error, seen), since: toSteady(seen.clock, firstWall), key: String(firstWall) };
}

/** What ended the latest error of these sessions, and what is left to do. Empty where nothing shows that Claude can answer. */
export function describeProof(topic: ErrorTopic, members: Snapshot[]): Pick<Healthy, 'proof' | 'cures'> {
  const ended = members.flatMap(({ conversation, session }) => {
    const proof = conversation?.proofs?.[topic];
    return proof ? { name: session.name, proof, isCutOff: conversation.lastTurnFailed } : [];
  });
  const [latest] = ended.sort((a, b) => b.proof.wall - a.proof.wall);
  if (!latest) {
    const wall = members.find(({ conversation }) => conversation?.lastAnswerWall)?.conversation?.lastAnswerWall;
    return wall ? { proof: say.errorIsOver({ by: 'answer', wall }, []) } : {};
  }
  const together = ended.filter(({ proof }) => proof.wall === latest.proof.wall);
  const cutOff = together.filter(({ isCutOff }) => isCutOff).map(({ name }) => name);
  // The button acts on whichever of them holds the incident, so it must suit them all.
  const cures: Healthy['cures'] = cutOff.length === together.length ? ['continue'] : undefined;
  return { proof: say.errorIsOver(latest.proof, cutOff), cures };
}
