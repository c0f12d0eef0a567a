import { toSteady } from '../../system/clock.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Verdict } from '../model/verdict.ts';
import * as say from './lexicon/conversation.ts';

/** One login, which several sessions may share. */
export interface Account {
  sessions: string[];
  /** Those of its sessions that have met the fault. */
  affected: string[];
  verdict: Verdict;
}

function diagnoseAccount(members: Snapshot[]): Account {
  const sessions = members.map(({ session }) => session.name);
  const answeredWall = Math.max(0, ...members.map(({ conversation }) => conversation?.lastAnswerWall ?? 0));
  const failing = members.flatMap(({ conversation: { error } = {}, session, clock }) => {
    const fault =
      error?.kind === 'rate_limit' ? 'USAGE_LIMIT' : error?.kind === 'authentication_failed' && 'LOGIN_EXPIRED';
    if (!error || !fault || session.off.includes(fault)) return [];
    if (error.wall < answeredWall || clock.wall >= (error.resetsWall ?? Infinity)) return [];
    const finding = fault === 'LOGIN_EXPIRED' ? say.LOGIN_EXPIRED : say.usageLimit(error.resetsWall, clock.wall);
    return { name: session.name, verdict: { ...finding, state: fault, since: toSteady(clock, error.wall) } as const };
  });
  const verdict = failing[0]?.verdict ?? { state: 'HEALTHY', detail: '' };
  return { sessions, affected: failing.map(({ name }) => name), verdict };
}

/** Sessions that share a login but alert different people count as separate accounts, so that each person is told. */
export function diagnoseAccounts(snapshots: Snapshot[]): Account[] {
  const accounts = new Map<string, Snapshot[]>();
  for (const seen of snapshots.filter(({ session, failure }) => session.hasClaude && !failure)) {
    const { settings, owner } = seen.session;
    const key = `${seen.claude?.configDir ?? settings.claude_config_dir} ${settings.chat_id ?? owner}`;
    accounts.set(key, [...(accounts.get(key) ?? []), seen]);
  }
  return [...accounts.values()].map(diagnoseAccount);
}
