import { formatDuration } from '../../../system/time.ts';

export const REPAIR_PROBLEMS = {
  scriptMissing: (script: string): string =>
    `the start script ${script} is missing (mcp-watchdog install puts one there)`,
  scriptTimedOut: (script: string, limit: number): string =>
    `the start script ${script} timed out after ${formatDuration(limit)}`,
  scriptFailed: (script: string, exitCode: number | undefined, output: string): string =>
    `the start script ${script} failed${exitCode === undefined ? '' : ` with exit code ${exitCode}`}; its output is in ${output}`,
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
    advice: `Start it yourself, or put the token in ${dir}/.env.`,
  }),
  noToken: (dir: string) => ({
    reason: `there is no bot token in ${dir}/.env`,
    advice: 'Put a line TELEGRAM_BOT_TOKEN=<token> there.',
  }),
  neverSeen: {
    reason: 'it has never been seen running, so its working folder and flags are unknown',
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
