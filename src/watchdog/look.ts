import { faultsOf, SESSION_TOPICS } from '../config/faults.ts';
import { faultsOff, findSessions, type Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import type { Clock } from '../system/clock.ts';
import { diagnoseAccounts } from './diagnose/account.ts';
import { diagnose } from './diagnose/diagnose.ts';
import { diagnoseHost } from './diagnose/host.ts';
import type { Case } from './incident/case.ts';
import { incidentHolder } from './incident/holder.ts';
import type { Warning } from './model/notice.ts';
import { hostSubject, type State } from './model/state.ts';
import { type Observation, observe, type Scope } from './observe/observe.ts';
import { findWarnings } from './warnings.ts';

export interface Look extends Observation {
  sessions: Session[];
  cases: Case[];
  warnings: Warning[];
}

/** Once an owner has been chosen, only the configuration changes it, whoever is added to an access.json later. */
export function watchedSessions(settings: Settings, state: State): Session[] {
  return findSessions(settings, Object.keys(state.memory.sessions)).map((session) => {
    const hostOwner = session.allowFrom.find((id) => id === state.owner);
    return { ...session, owner: state.memory.sessions[session.name]?.owner?.id ?? hostOwner ?? session.owner };
  });
}

/** Causes come first: for each session its link, then its account, then the rest. */
function toCases(settings: Settings, { snapshots, host }: Observation, state: State, clock: Clock): Case[] {
  const policyOf = ({ action, remind_every }: Settings): Pick<Case, 'action' | 'remindEvery'> => ({
    // The edit that broke the settings may have been meant to stop repairs.
    action: settings.problem ? 'notify' : action,
    remindEvery: remind_every,
  });
  const bySession = new Map(
    snapshots.map(({ session }) => [session.name, { ...policyOf(session.settings), off: session.off }]),
  );
  const sessionCases = (topic: Case['topic']): Case[] =>
    snapshots.map((seen) => {
      const { name, settings: own, off } = seen.session;
      return { subject: name, topic, verdict: diagnose(seen, topic), ...policyOf(own), off };
    });
  const accountCases = diagnoseAccounts(snapshots).flatMap((account): Case | [] => {
    const subject = incidentHolder(account.sessions, account.affected, state, clock) ?? '';
    const policy = bySession.get(subject);
    return policy ? { subject, topic: 'account', verdict: account.verdict, affected: account.affected, ...policy } : [];
  });
  const hostVerdicts = diagnoseHost(host, snapshots);
  const hostCases = faultsOf('host').flatMap((fault): Case | [] => {
    const verdict = !faultsOff(settings).includes(fault) && hostVerdicts[fault];
    return verdict ? { subject: hostSubject(fault), topic: 'host', verdict, ...policyOf(settings) } : [];
  });
  const [link, ...others] = SESSION_TOPICS;
  return [...sessionCases(link), ...accountCases, ...others.flatMap(sessionCases), ...hostCases];
}

/** Observe and diagnose: the half of a tick that changes nothing. */
export async function look(settings: Settings, state: State, clock: Clock, scope?: Scope): Promise<Look> {
  const sessions = watchedSessions(settings, state);
  const observed = await observe(settings, sessions, state, clock, scope);
  const warnings = findWarnings(settings, sessions, state);
  return { ...observed, sessions, cases: toCases(settings, observed, state, clock), warnings };
}
