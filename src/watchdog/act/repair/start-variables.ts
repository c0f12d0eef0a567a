import { unusualClaudeDir } from '../../../config/channel.ts';
import { prepareMemoryFile } from '../../../config/memory-files.ts';
import type { Session } from '../../../config/sessions.ts';
import { attempt, writeAtomically } from '../../../system/files.ts';
import type { ProcessId } from '../../../system/process.ts';
import { shellQuote } from '../../../system/quote.ts';
import type { Launch } from '../../model/launch.ts';
import { findClaude, scriptPath } from './start-check.ts';

export interface Start {
  session: Session;
  /** With the flags and conversation to start with. */
  launch?: Launch;
  /** The claude that is still running, if one is. */
  claude?: ProcessId & { worker?: ProcessId };
}

/** Every login shell and service has these, and claude works the same without them. */
const ORDINARY =
  /^(HOME|USER|LOGNAME|SHELL|MAIL|HOSTNAME|LANG\w*|LC_\w+|LS_COLORS|LESS\w*|COLORTERM|DISPLAY|HIST\w+|PS\d|MOTD_SHOWN|MANAGERPID|MEMORY_PRESSURE_\w+|XDG_(SESSION_\w+|RUNTIME_DIR|DATA_DIRS)|DBUS_\w+|SSH_(CLIENT|CONNECTION|TTY)|SUDO_\w+|TELEGRAM_STATE_DIR)$/;
const LIKELY_NEEDED = /KEY|TOKEN|SECRET|PROXY|^ANTHROPIC_|^CLAUDE_/i;

/** tmux changes or interprets some characters in a name. Writing those as their codes keeps different names apart. */
function tmuxName({ session, launch }: Start): string {
  const name = launch?.tmuxSession ?? session.name;
  return /^[\p{L}\p{N}_][\p{L}\p{N}_+ -]*$/u.test(name)
    ? name
    : name.replace(/[^\p{L}\p{N}_]/gu, (character) => `+${character.codePointAt(0)?.toString(16)}`);
}

/** Returns the path of a file in memory that a shell can source. */
function writeEnvironment(dir: string, environment: Record<string, string>): string {
  const file = prepareMemoryFile(dir, 'sh');
  const lines = Object.entries(environment).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  writeAtomically(file, lines.join(''));
  return file;
}

/** The start script's environment, as docs/configuration.md promises it. */
export function startVariables(start: Start): Record<string, string> {
  const { session, launch, claude } = start;
  const { name, dir, settings } = session;
  const environment = launch?.environment;
  const claudeDir = launch?.claudeConfigDir ?? unusualClaudeDir(settings.claude_config_dir, settings.home);
  return {
    PATH: scriptPath(session),
    ...(claudeDir && { CLAUDE_CONFIG_DIR: claudeDir }),
    ...(settings.proxy && { HTTPS_PROXY: settings.proxy }),
    ...(settings.no_proxy && { NO_PROXY: settings.no_proxy }),
    WATCHDOG_SESSION: name,
    WATCHDOG_CHANNEL_DIR: dir,
    WATCHDOG_CWD: launch?.cwd ?? '',
    WATCHDOG_CONVERSATION_ID: launch?.conversation ?? '',
    WATCHDOG_CLAUDE: findClaude(session, launch) ?? '',
    WATCHDOG_CLAUDE_FLAGS: launch?.flags.map(shellQuote).join(' ') ?? '',
    WATCHDOG_CLAUDE_PID: String(claude?.pid ?? ''),
    WATCHDOG_CLAUDE_START: String(claude?.start ?? ''),
    WATCHDOG_ENV_FILE: (environment && attempt(() => writeEnvironment(dir, environment))) ?? '',
    WATCHDOG_TMUX_SOCKET: launch?.pane?.socket ?? '',
    WATCHDOG_TMUX_PANE: launch?.pane?.id ?? '',
    WATCHDOG_TMUX_SESSION: tmuxName(start),
  };
}

/** Names that claude had before a reboot and that this start cannot give it, the likeliest to matter first. */
export function lostVariables({ launch }: Start, given: NodeJS.ProcessEnv): string[] {
  const names = given.WATCHDOG_ENV_FILE ? [] : (launch?.variables ?? []);
  const lost = names.filter((name) => !ORDINARY.test(name) && given[name] === undefined).sort();
  return [...new Set([...lost.filter((name) => LIKELY_NEEDED.test(name)), ...lost])];
}
