import { noSessionsFound } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import type { Status } from '../../watchdog/control/status.ts';
import { advice, type Check, groupBy, namesOf, ok, problem } from './check.ts';
import { inOrder, sessions as say } from './lexicon.ts';

const IN_ORDER = ['HEALTHY', 'STARTING'];
/** Everyday states, in which nothing is broken. */
const NOTEWORTHY = ['STOPPED', 'NEEDS_INPUT', 'NO_REPLY'];

/** `skipped` are the states that another check has already reported. */
export function checkStates({ sessions, host }: Status, settings: Settings, skipped: string[]): Check[] {
  if (sessions.length === 0)
    return [problem({ text: noSessionsFound(settings), fix: say.noneFix(settings.configFile) })];
  const rows = [...sessions, ...host.map((row) => ({ ...row, name: say.host }))].filter(
    ({ state }) => !skipped.includes(state),
  );
  return groupBy(rows, ({ state, detail }) => (IN_ORDER.includes(state) ? state : `${state} ${detail}`)).map(
    (group) => {
      const [{ state, detail }] = group;
      if (IN_ORDER.includes(state)) return ok(inOrder.sessions(namesOf(group), state));
      const fixes = new Set(group.flatMap((row) => row.advice ?? (state === 'UNKNOWN' ? say.runAsOwner : [])));
      const text = [say.inState(namesOf(group), state, detail), ...fixes].join('\n');
      return (NOTEWORTHY.includes(state) ? advice : problem)({ text });
    },
  );
}
