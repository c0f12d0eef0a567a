import { copyScriptCommandLine } from '../system/command-line.ts';
export const badSettings = (problem: string): string =>
  `${problem}\nUntil that is fixed, alerts go on with the last good settings, and nothing is repaired.`;
export const noSuchSession = (name: string, file: string, suggestion: string): string =>
  `[sessions.${name}] in ${file} matches no session, so it has no effect.${suggestion}`;
export const scriptMissing = (script: string): string =>
  `The start script ${script} is missing, so a restart would fail. Put it back, set start_script, or copy the shipped one: ${copyScriptCommandLine(script)}`;
export const folderGone = (name: string, dir: string): string =>
  `Session ${name} is no longer watched: its folder ${dir} is gone. If it has moved, set dir in [sessions.${name}].`;
export const NOBODY_LEFT_TO_SEND =
  'No bot is left to send this with. If the session was removed on purpose, set ignore = true in that table.';
