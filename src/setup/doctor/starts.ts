import { hasStartScript, type Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { scriptKind } from '../../config/shipped-script.ts';
import { attempt, readText } from '../../system/files.ts';
import { SHIPPED_SCRIPT } from '../../system/package.ts';
import { findStartProblem } from '../../watchdog/act/repair/start-check.ts';
import { advice, type Check, groupBy, namesOf, problem } from './check.ts';
import { starts as say } from './lexicon.ts';

/** A start that cannot work is a problem only where repairs rely on it. */
const levelFor = (sessions: Session[]): typeof problem =>
  sessions.some(({ settings }) => settings.action !== 'notify') ? problem : advice;

/** A missing script is among the tick's own warnings. */
function checkScript(sessions: [Session, ...Session[]]): Check[] {
  const script = sessions[0].settings.start_script;
  const [kind, text] = [scriptKind(script), attempt(() => readText(script))];
  if (kind === 'outdated') return [advice(say.outdated(script, SHIPPED_SCRIPT))];
  if (kind !== 'own') return [];
  if (text === undefined) return [levelFor(sessions)(say.unreadable(script))];
  return text.includes('\r\n') ? [levelFor(sessions)(say.crlf(script))] : [];
}

/** Finds out now what would go wrong in a restart. */
export function checkStarts(settings: Settings, sessions: Session[]): Check[] {
  const startable = sessions.filter((session) => hasStartScript(session, settings));
  const obstructed = startable.flatMap((session) => {
    const found = findStartProblem(session);
    const matters = found && (found.effect !== 'differs' || session.settings.action !== 'notify');
    return matters ? { session, ...found } : [];
  });
  return [
    ...groupBy(startable, (session) => session.settings.start_script).flatMap(checkScript),
    ...groupBy(obstructed, ({ reason }) => reason).map((group) => {
      const [{ effect, reason, advice: fix }, affected] = [group[0], group.map(({ session }) => session)];
      const level = effect === 'fails' ? levelFor(affected) : advice;
      return level(say.problem(namesOf(affected), say.effects[effect], reason, fix));
    }),
  ];
}
