import { marksCaller } from '../../config/channel.ts';
import { findExecutable } from '../../system/executable.ts';
import { attempt } from '../../system/files.ts';
import { readArgv, readLink } from '../../system/process.ts';
import { paneAddress } from '../../terminal/pane.ts';
import type { Launch } from '../model/launch.ts';
import { isStartedByWatchdog } from './claude.ts';
import {
  type ClaudeProcess,
  claudePath,
  flagsToRepeat,
  hidesFlags,
  isContinueFlag,
  resumedConversation,
} from './claude-argv.ts';
import { findOrigin } from './supervisor.ts';

/** These describe the terminal, shell or service that a process is in, and would be wrong in another. */
const OF_THE_PLACE =
  /^(_|TERM|TERMCAP|TERM_PROGRAM\w*|COLUMNS|LINES|STY|WINDOW|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|INVOCATION_ID|NOTIFY_SOCKET|SYSTEMD_EXEC_PID|MCP_WATCHDOG_\w+)$/;

function environmentToKeep(env: NodeJS.ProcessEnv): Record<string, string> {
  const isKept = (name: string): boolean =>
    /^[a-z_]\w*$/i.test(name) && !OF_THE_PLACE.test(name) && (name.startsWith('TELEGRAM_') || !marksCaller(name));
  return Object.fromEntries(Object.entries(env).flatMap(([name, value = '']) => (isKept(name) ? [[name, value]] : [])));
}

/** The path that it was started by comes first, since an update replaces the file that this path leads to. */
function executableOf({ pid }: ClaudeProcess, env: NodeJS.ProcessEnv): string | undefined {
  const running = attempt(() => readLink(pid, 'exe')) ?? '';
  return claudePath(readArgv(pid)) ?? findExecutable('claude', env.PATH) ?? claudePath([running]);
}

/** What cannot change while this claude runs. */
export function describeStart(
  claude: ClaudeProcess,
  env: NodeJS.ProcessEnv,
  last: Launch | undefined,
): Omit<Launch, 'server'> {
  const environment = environmentToKeep(env);
  const isOurs = isStartedByWatchdog(claude);
  const resumed = resumedConversation(claude.args);
  const continues = claude.args.filter(isContinueFlag);
  const isAsBefore = !resumed && continues.length === 0 && last?.cwd === attempt(() => readLink(claude.pid, 'cwd'));
  return {
    claude: { pid: claude.pid, start: claude.start },
    // Until its registry file says otherwise, as it cannot behind a start-up dialog.
    conversation: isAsBefore ? last?.conversation : resumed,
    transcript: isAsBefore ? last?.transcript : undefined,
    flags: isOurs && hidesFlags(claude) ? (last?.flags ?? []) : [...continues, ...flagsToRepeat(claude.args)],
    claudeConfigDir: env.CLAUDE_CONFIG_DIR,
    pane: paneAddress(env),
    tmuxSession: last?.tmuxSession,
    executable: executableOf(claude, env),
    variables: Object.keys(environment),
    environment: Object.keys(environment).length > 0 ? environment : undefined,
    ...(isOurs ? { unit: last?.unit } : findOrigin(claude)),
  };
}
