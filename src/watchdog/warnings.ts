import { existsSync } from 'node:fs';
import { suggestNearest } from '../config/nearest.ts';
import { hasStartScript, type Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import * as say from './lexicon.ts';
import type { Warning } from './model/notice.ts';
import type { State } from './model/state.ts';

/** Sessions of the last tick whose folder is gone, unless the owner has set them to be ignored. */
export function findVanished(settings: Settings, sessions: Session[], state: State): Warning[] {
  const watched = new Set(sessions.map(({ name }) => name));
  return Object.entries(state.subjects).flatMap(([name, { dir }]) =>
    dir && !watched.has(name) && !settings.sessions?.[name]?.ignore && !existsSync(dir)
      ? { key: `vanished ${name}`, text: say.folderGone(name, dir) }
      : [],
  );
}

/** Problems with the set-up that would otherwise be found only when an alert or a repair is needed. */
export function findWarnings(settings: Settings, sessions: Session[], state: State): Warning[] {
  const { problem, configFile } = settings;
  const names = sessions.map(({ name }) => name);
  const unmatched = Object.entries(settings.sessions ?? {}).filter(
    ([name, { ignore }]) => !ignore && !names.includes(name),
  );
  const repaired = sessions.filter((each) => each.settings.action !== 'notify' && hasStartScript(each, settings));
  const missing = [...new Set(repaired.map((each) => each.settings.start_script))].filter(
    (script) => !existsSync(script),
  );
  return [
    ...(problem ? [{ key: `settings ${problem}`, text: say.badSettings(problem) }] : []),
    ...unmatched.map(([name]) => ({
      key: `table ${name}`,
      text: say.noSuchSession(name, configFile, suggestNearest(name, names)),
    })),
    ...missing.map((script) => ({ key: `script ${script}`, text: say.scriptMissing(script) })),
    ...findVanished(settings, sessions, state),
  ];
}
