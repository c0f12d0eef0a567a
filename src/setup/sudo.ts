import { SECRET_KEYS, variableFor } from '../config/schema.ts';
import { settingsIn } from '../config/settings.ts';
import { sudoCommandLine } from '../system/command-line.ts';

/** What a profile may set that decides where our files and certificates are. */
export const PATH_VARIABLES: string[] = [
  'XDG_CONFIG_HOME',
  'XDG_STATE_HOME',
  'CLAUDE_CONFIG_DIR',
  'WATCHDOG_CONFIG',
  'WATCHDOG_STATE_DIR',
  'NODE_EXTRA_CA_CERTS',
];

/** The present command under sudo, with the variables that sudo would drop. It logs its command, so secrets stay out. */
export function rerunWithSudo(...moreArgs: string[]): string {
  const { env } = process;
  const settings = Object.keys(settingsIn(env)).filter((key) => !SECRET_KEYS.includes(key));
  const names = new Set([...settings.map(variableFor), ...PATH_VARIABLES, 'DEFAULT_TOPIC']);
  const assignments = [...names].flatMap((name) => (env[name] ? `${name}=${env[name]}` : []));
  return sudoCommandLine([...process.argv.slice(2), ...moreArgs], assignments);
}
