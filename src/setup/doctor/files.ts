import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/command-line.ts';
import { attempt } from '../../system/files.ts';
import { GUARD_CREDENTIALS } from '../../watchdog/act/report/guard.ts';
import { advice, type Check, orOk, problem } from './check.ts';
import { inOrder, host as say } from './lexicon.ts';

export function checkPrograms(settings: Settings, hasSystemd: boolean): Check[] {
  const path = `${settings.path ?? process.env.PATH}:/usr/sbin:/sbin`;
  const need = (program: keyof typeof say.withoutProgram, debian: string, level = problem): Check | false =>
    findOnPath(program, path).length === 0 && level(say.programMissing(program, say.withoutProgram[program], debian));
  return orOk(inOrder.programs, [
    need('ss', 'iproute2'),
    need('ps', 'procps'),
    need('tmux', 'tmux', advice),
    hasSystemd && need('curl', 'curl'),
  ]);
}

export function checkModes({ configFile, state_dir }: Settings, sessions: Session[]): Check[] {
  const secret = [
    configFile,
    state_dir,
    join(state_dir, GUARD_CREDENTIALS),
    ...sessions.map(({ dir }) => join(dir, '.env')),
  ];
  const trusted = sessions.flatMap(({ dir, settings }) => [join(dir, 'access.json'), settings.start_script]);
  const check = (files: string[], bits: number, can: 'open' | 'change', change: string): Check | false => {
    const loose = [...new Set(files)].filter((file) => (attempt(() => statSync(file).mode) ?? 0) & bits);
    return loose.length > 0 && advice(say.openToOthers(can, loose, change));
  };
  // Write access for the group is allowed, since that is usually the user's own group.
  return orOk(inOrder.modes, [check(secret, 0o077, 'open', 'go-rwx'), check(trusted, 0o002, 'change', 'o-w')]);
}
