import { spawn } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { marksCaller, unusualClaudeDir } from '../../../config/channel.ts';
import { GENERAL_KEYS, variableFor } from '../../../config/schema.ts';
import type { Session } from '../../../config/sessions.ts';
import { SECOND } from '../../../system/duration.ts';
import { attempt } from '../../../system/files.ts';
import type { ProcessId } from '../../../system/process.ts';
import { shellQuote } from '../../../system/quote.ts';
import { hasUserManager, ownService, runTransient } from '../../../system/systemd.ts';
import { countdown } from '../../../system/wait.ts';
import type { Launch } from '../../model/launch.ts';
import { REPAIR_PROBLEMS } from './restart-lexicon.ts';

export interface Start {
  session: Session;
  launch?: Launch;
  /** The claude that is still running, if one is. */
  claude?: ProcessId;
}

/** `running` when the caller's time was up first. The script goes on under its own limit. */
type Ending = { exitCode?: number; output: string } | 'running';

const SECRETS = GENERAL_KEYS.filter((key) => /token|_url/.test(key)).map(variableFor);

function variables({ session: { name, dir, settings }, launch, claude }: Start): Record<string, string> {
  const claudeDir = launch?.claudeConfigDir ?? unusualClaudeDir(settings.claude_config_dir, settings.home);
  return {
    PATH: settings.path ?? process.env.PATH ?? '/usr/local/bin:/usr/bin:/bin',
    ...(claudeDir && { CLAUDE_CONFIG_DIR: claudeDir }),
    ...(settings.proxy && { HTTPS_PROXY: settings.proxy }),
    ...(settings.no_proxy && { NO_PROXY: settings.no_proxy }),
    WATCHDOG_SESSION: name,
    WATCHDOG_CHANNEL_DIR: dir,
    WATCHDOG_CWD: launch?.cwd ?? '',
    WATCHDOG_CONVERSATION_ID: launch?.conversation ?? '',
    WATCHDOG_CLAUDE_FLAGS: launch?.flags.map(shellQuote).join(' ') ?? '',
    WATCHDOG_CLAUDE_PID: String(claude?.pid ?? ''),
    WATCHDOG_CLAUDE_START: String(claude?.start ?? ''),
    WATCHDOG_TMUX_SOCKET: launch?.pane?.socket ?? '',
    WATCHDOG_TMUX_PANE: launch?.pane?.id ?? '',
  };
}

async function runAsUnit(start: Start, command: string[], waitMs: number): Promise<Ending> {
  // KillMode=process is what lets a tmux server that the script starts live on.
  const properties = ['Type=oneshot', 'KillMode=process', 'SyslogIdentifier=mcp-watchdog'];
  const options = [
    '--description=mcp-watchdog start script',
    ...properties.map((property) => `--property=${property}`),
    // A proxy's password stays out of argv: given a bare name, systemd-run (250 and later) takes our own value.
    ...Object.entries(variables(start)).map(([name, value]) =>
      name === 'HTTPS_PROXY' && value.includes('@') ? `--setenv=${name}` : `--setenv=${name}=${value}`,
    ),
  ];
  const unit = `mcp-watchdog-start-${start.session.name.replace(/\W/g, '_').slice(0, 64)}-${Date.now()}`;
  const { ok, timedOut } = await runTransient(unit, options, command, waitMs);
  // systemd-run answers 1 for any failure, not the script's own code.
  return timedOut ? 'running' : { exitCode: ok ? 0 : undefined, output: 'journalctl -t mcp-watchdog' };
}

/** With no pipe to us and a session of its own, so that neither we nor what it starts wait for the other. */
function runDetached(start: Start, [file = '', ...args]: string[], waitMs: number): Promise<Ending> {
  const { name, settings } = start.session;
  const output = join(settings.state_dir, `start-${name}.log`);
  const fd = attempt(() => openSync(output, 'w', 0o600));
  const inherited = Object.entries(process.env).filter(([key]) => !marksCaller(key) && !SECRETS.includes(key));
  const env = { ...Object.fromEntries(inherited), ...variables(start) };
  const child = spawn(file, args, {
    env,
    cwd: settings.home,
    detached: true,
    stdio: ['ignore', fd ?? 'ignore', fd ?? 'ignore'],
  });
  if (fd !== undefined) closeSync(fd);
  return new Promise((resolve) => {
    setTimeout(resolve, waitMs, 'running').unref();
    child.once('error', () => resolve({ output }));
    child.once('exit', (exitCode) => resolve({ exitCode: exitCode ?? undefined, output }));
  });
}

/** Answers with the problem, if there was one. */
export async function runStartScript(start: Start, waitMs: number): Promise<string | undefined> {
  const { name, settings } = start.session;
  const { start_script: script, start_timeout: limit } = settings;
  if (!existsSync(script)) return REPAIR_PROBLEMS.scriptMissing(script);
  // timeout(1) holds the limit even if this tick is killed, and ends the script's children with it.
  const command = ['timeout', '-k', '2', String(limit / SECOND), 'bash', script, name];
  const limitLeft = countdown(limit);
  const ending = await (ownService() && hasUserManager() ? runAsUnit : runDetached)(start, command, waitMs);
  if (ending === 'running' || ending.exitCode === 0) return undefined;
  return limitLeft() <= 0
    ? REPAIR_PROBLEMS.scriptTimedOut(script, limit)
    : REPAIR_PROBLEMS.scriptFailed(script, ending.exitCode, ending.output);
}
