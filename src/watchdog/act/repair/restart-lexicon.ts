import { copyScriptCommandLine } from '../../../system/command-line.ts';
import { formatDuration } from '../../../system/time.ts';

export const IN_USE = {
  typing: 'someone has typed in its tmux session in the last minute',
  suspended: 'Claude is suspended',
  busy: 'Claude is at work',
  waiting: 'Claude is waiting for someone’s answer',
  draft: 'there is a draft on its input line',
  failureCached: 'Claude Code has cached a failed start of the plugin',
};

const withLastLine = (lastLine: string | undefined): string => (lastLine ? `. Its last line was: ${lastLine}` : '');

export const REPAIR_PROBLEMS = {
  scriptMissing: (script: string) => ({
    reason: `the start script ${script} is missing`,
    advice: `To put one there: ${copyScriptCommandLine(script)}`,
  }),
  scriptTimedOut: (script: string, limit: number, lastLine?: string): string =>
    `the start script ${script} timed out after ${formatDuration(limit)}${withLastLine(lastLine)}`,
  scriptFailed: (script: string, exitCode?: number, lastLine?: string): string =>
    `the start script ${script} failed${exitCode === undefined ? '' : ` with exit code ${exitCode}`}${withLastLine(lastLine)}`,
  unitFailed: (unit: string, lastLine = ''): string => `${unit} could not be started: ${lastLine}`,
  claudeFails: (claude: string, lastLine = ''): string =>
    `a new claude would not start, so the running one was left alone. ${claude} --version said: ${lastLine || 'nothing'}`,
  copy: (original: string): string => `its folder is a copy: ${original} has the same bot`,
  managedBy: (manager: string): string =>
    `${manager} starts and stops it, and a restart from here would run outside ${manager}`,
  inContainer: 'its claude runs in a container, and must not be started on the host',
  doubled: 'two claudes run for it, and one of them must be quit first',
  notOurs: 'the watchdog ends only a claude that the shipped start script started',
  wouldNotEnd: (pid: number): string => `claude (pid ${pid}) could not be ended`,
};

const MOST_NAMES = 8;

export const REMARKS = {
  draftSaved: (file: string): string => `What was typed in its terminal is saved in ${file}.`,
  draftLost: 'What was typed in its terminal could not be saved.',
  leftTo: (supervisor: string): string => `Starting it was left to ${supervisor}, which also chooses the conversation.`,
  nowInTmux: (name: string): string => `It now runs in the tmux session ${name}.`,
  scriptChooses: 'Your start script was given no conversation to resume; whether it starts a new one is up to it.',
  variablesLost(names: string[]): string {
    const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
    return `It runs without ${names.slice(0, MOST_NAMES).join(', ')}${more}, which it had before: variables are kept only in /dev/shm, which has been emptied since, as by a reboot. If it needs them, start it yourself.`;
  },
};

const START_YOURSELF = 'Start it yourself once, and the watchdog will remember how.';

export const START_PROBLEMS = {
  noClaude: {
    reason: 'claude is not on the PATH that the start script gets',
    advice: 'Install Claude Code, or add its folder to "path" in config.toml.',
  },
  claudeBroken: (file: string) => ({ reason: `${file} does not run`, advice: 'Install Claude Code again.' }),
  noTmux: {
    reason: 'tmux is not on the PATH that the start script gets',
    advice: 'Install tmux, or add its folder to "path" in config.toml.',
  },
  folderGone: (cwd: string) => ({ reason: `its working folder ${cwd} is gone`, advice: START_YOURSELF }),
  tokenLost: (dir: string) => ({
    reason: 'its launcher exported TELEGRAM_BOT_TOKEN, and that value was lost in the reboot',
    advice: `Start it yourself. To avoid this, keep the token only in ${dir}/.env.`,
  }),
  noToken: (dir: string) => ({
    reason: `there is no bot token in ${dir}/.env`,
    advice: 'Put a line TELEGRAM_BOT_TOKEN=<token> there.',
  }),
  neverSeen: {
    reason: 'it has never been seen running with its channel on, so its working folder and flags are unknown',
    advice: START_YOURSELF,
  },
  flagsUnknown: {
    reason: 'its flags cannot be read (older versions of Claude Code hide them), so a restart would drop them',
    advice: 'Update Claude Code, or use a start script of your own.',
  },
  inHome: {
    reason: 'it works in your home folder, where Claude Code asks for trust at every start',
    advice: 'Run the session in a project folder.',
  },
};
