import type { Settings } from '../../config/settings.ts';
import { UserError } from '../../system/errors.ts';
import { look } from '../look.ts';
import type { Verdict } from '../model/verdict.ts';
import { peekState } from '../store/store.ts';
import { incidentIsOver } from './lexicon.ts';

/** Throws unless the incident is open. The session is looked at again, since the fault may have ended after the last tick. */
export async function requireOpenIncident(
  settings: Settings,
  name: string,
  id: string,
  endStates: Verdict['state'][] = ['HEALTHY'],
): Promise<void> {
  const { state, clock } = peekState(settings.state_dir);
  const tracks = Object.entries(state.subjects[name]?.tracks ?? {});
  const topic = tracks.find(([, { incident }]) => incident?.id === id)?.[0];
  if (!topic) throw new UserError(incidentIsOver(name));
  // An account is judged from all of its sessions.
  const { cases } = await look(settings, state, clock, topic === 'account' ? {} : { only: name });
  if (cases.some((each) => each.subject === name && each.topic === topic && endStates.includes(each.verdict.state)))
    throw new UserError(incidentIsOver(name));
}
