import { existsSync } from 'node:fs';
import { HOST_FAULTS } from '../config/fault-names.ts';
import { channelsDir, faultsOff, findSessions, type Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { diagnose, diagnoseHost } from './diagnose/diagnose.ts';
import type { Case } from './incident/step.ts';
import { type Clock, hostSubject, type State } from './model/state.ts';
import { observe, type Scope, type Sight } from './observe/observe.ts';

export interface Look extends Sight {
  sessions: Session[];
  cases: Case[];
}

export function watchedSessions(settings: Settings, state: State): Session[] {
  return findSessions(settings, Object.keys(state.memory.sessions));
}

/** The tokens have gone with the folder, so only a failed tick, and the guard unit after it, can tell the owner. */
export function refuseVanishedChannels(settings: Settings, state: State): void {
  const dir = channelsDir(settings);
  const hadClaude = Object.values(state.memory.sessions).some(({ claude }) => claude);
  if (!hadClaude || existsSync(dir) || watchedSessions(settings, state).some(({ hasClaude }) => hasClaude)) return;
  throw new UserError(
    `${dir} is gone, and every session with it. If it has moved, set claude_config_dir; to watch nothing, make it anew, empty.`,
  );
}

/** Observe and diagnose: the half of a tick that changes nothing. */
export async function look(settings: Settings, state: State, clock: Clock, scope?: Scope): Promise<Look> {
  const sessions = watchedSessions(settings, state);
  const sight = await observe(settings, sessions, state, clock, scope);
  const sessionCases = sight.snapshots.map((seen): Case => {
    const { name, owner, settings: own } = seen.session;
    const account = `${sight.launches[name]?.claudeConfigDir ?? own.claude_config_dir} ${own.chat_id ?? owner}`;
    return { subject: name, verdict: diagnose(seen), action: own.action, remindEvery: own.remind_every, account };
  });
  const host = diagnoseHost(sight.host, sight.snapshots);
  const hostCases = HOST_FAULTS.filter((fault) => !faultsOff(settings).includes(fault)).map(
    (fault): Case => ({
      subject: hostSubject(fault),
      verdict: host[fault],
      action: settings.action,
      remindEvery: settings.remind_every,
    }),
  );
  return { ...sight, sessions, cases: [...sessionCases, ...hostCases] };
}
