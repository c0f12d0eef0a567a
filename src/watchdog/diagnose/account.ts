import { faultOf, firstWallOf } from '../model/api-error.ts';
import { standingError } from '../model/conversation.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Verdict } from '../model/verdict.ts';
import { describeProof, toFinding } from './api-error.ts';
import { CANNOT_TELL } from './conversation-rules.ts';

/** One login or key, which several sessions may share. */
export interface AccountVerdict {
  sessions: string[];
  /** Those of its sessions that have met the fault. */
  affected: string[];
  verdict: Verdict;
}

function diagnoseAccount(members: Snapshot[]): AccountVerdict {
  const sessions = members.map(({ session }) => session.name);
  const failing = members.flatMap((seen) => {
    const error = standingError(seen.conversation, 'account');
    return error && !seen.session.off.includes(faultOf(error)) ? { seen, error, fault: faultOf(error) } : [];
  });
  const running = failing.filter(({ seen }) => seen.claude);
  const affected = running.map(({ seen }) => seen.session.name);
  const newest = running.toSorted((a, b) => b.error.wall - a.error.wall)[0];
  if (!newest) {
    const health = { state: 'HEALTHY', detail: '', ...describeProof('account', members) } as const;
    return { sessions, affected, verdict: failing.length > 0 ? CANNOT_TELL : health };
  }
  // A second session that meets the fault adds nothing to tell.
  const firstWall = Math.min(
    ...failing.filter(({ fault }) => fault === newest.fault).map(({ error }) => firstWallOf(error)),
  );
  return { sessions, affected, verdict: { ...toFinding(newest.error, newest.seen, firstWall), state: newest.fault } };
}

/** Sessions that share a login but alert different people count as separate accounts, so that each person is told. */
export function diagnoseAccounts(snapshots: Snapshot[]): AccountVerdict[] {
  const accounts = new Map<string, Snapshot[]>();
  for (const seen of snapshots.filter(({ session }) => session.hasClaude)) {
    const { settings, owner } = seen.session;
    const key = `${seen.account ?? settings.claude_config_dir} ${settings.chat_id ?? owner}`;
    accounts.set(key, [...(accounts.get(key) ?? []), seen]);
  }
  return [...accounts.values()].map(diagnoseAccount);
}
