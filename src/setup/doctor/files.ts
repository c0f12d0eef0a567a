import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/command-line.ts';
import { attempt, readText } from '../../system/files.ts';
import { shellQuote } from '../../system/quote.ts';
import { GUARD_CREDENTIALS } from '../../watchdog/act/report/guard.ts';
import { type Finding, orWell } from './finding.ts';

const repairing = (sessions: Session[]): Session[] => sessions.filter(({ settings }) => settings.action !== 'notify');

export function checkPrograms(settings: Settings, sessions: Session[], hasSystemd: boolean): Finding[] {
  const path = `${settings.path ?? process.env.PATH}:/usr/sbin:/sbin`;
  const needs = [
    ['ss', 'iproute2', 'a poller that hangs cannot be seen'],
    ['ps', 'procps', 'a claude that has no poller cannot be found'],
    ['tmux', 'tmux', 'no pane can be read and no session repaired'],
    ...(hasSystemd ? [['curl', 'curl', 'the guard cannot say that the watchdog is down']] : []),
  ];
  const startsClaude = repairing(sessions).some((each) =>
    attempt(() => readText(each.settings.start_script))?.includes('command -v claude'),
  );
  return orWell(`Found ${needs.map(([program]) => program).join(', ')}.`, [
    ...needs.map(
      ([program = '', debian, loss]) =>
        findOnPath(program, path).length === 0 && {
          text: `${program} is not installed, so ${loss}.`,
          fix: `sudo apt install ${debian}`,
        },
    ),
    startsClaude &&
      findOnPath('claude', path).length === 0 && {
        text: 'claude is not on the PATH that the start script gets.',
        fix: `add its folder to path in ${settings.configFile}`,
      },
  ]);
}

export function checkStartScripts(sessions: Session[], install: string): Finding[] {
  return [...new Set(repairing(sessions).map(({ settings }) => settings.start_script))].flatMap((script) => {
    const text = attempt(() => readText(script));
    const quoted = shellQuote(script);
    if (!existsSync(script))
      return { text: `The start script ${script} is missing.`, fix: `${install}, which puts one there` };
    return orWell(`The start script ${script} is there.`, [
      text === undefined && { text: `The start script ${script} cannot be read.`, fix: `chmod u+r ${quoted}` },
      text?.includes('\r\n') && {
        text: `The start script ${script} has CRLF line ends, on which bash fails.`,
        fix: `sed -i 's/\\r$//' ${quoted}`,
      },
    ]);
  });
}

export function checkModes(settings: Settings, sessions: Session[]): Finding[] {
  const { configFile, state_dir } = settings;
  const secret = [
    configFile,
    state_dir,
    join(state_dir, GUARD_CREDENTIALS),
    ...sessions.map(({ dir }) => join(dir, '.env')),
  ];
  const trusted = sessions.flatMap(({ dir, settings: own }) => [join(dir, 'access.json'), own.start_script]);
  const loose = (files: string[], bits: number, can: string, change: string): Finding[] =>
    [...new Set(files)].flatMap((file) => {
      const mode = (attempt(() => statSync(file).mode) ?? 0) & 0o777;
      return mode & bits
        ? {
            text: `Other users can ${can} ${file} (mode ${mode.toString(8)}).`,
            fix: `chmod ${change} ${shellQuote(file)}`,
          }
        : [];
    });
  // A group that may write is usually the user's own.
  return orWell('No file is open to other users.', [
    ...loose(secret, 0o077, 'open', 'go-rwx'),
    ...loose(trusted, 0o002, 'change', 'o-w'),
  ]);
}
