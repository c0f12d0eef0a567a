import { spawn } from 'node:child_process';
import { closeSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { marksCaller } from '../../../config/channel.ts';
import { prepareMemoryFile } from '../../../config/memory-files.ts';
import { SECRET_KEYS, variableFor } from '../../../config/schema.ts';
import type { Session } from '../../../config/sessions.ts';
import { SECOND } from '../../../system/duration.ts';
import { redact } from '../../../system/errors.ts';
import { attempt, withFile, writeAtomically } from '../../../system/files.ts';
import { log } from '../../../system/log.ts';
import { failure, type Result } from '../../../system/result.ts';
import { hasUserManager, ownService, runTransient } from '../../../system/systemd.ts';
import { countdown } from '../../../system/wait.ts';
import { clip } from '../../../telegram/text.ts';
import type { RestartReport } from '../../model/repair.ts';
import { REMARKS, REPAIR_PROBLEMS } from './restart-lexicon.ts';
import { lostVariables, type Start, startVariables } from './start-variables.ts';

interface ScriptRun {
  session: Session;
  command: string[];
  env: NodeJS.ProcessEnv;
  /** The file that takes what it prints. */
  output: string;
  waitMs: number;
}

/** `ok` is also true when the caller's time was up first. The script then goes on under its own limit. */
interface ScriptExit {
  ok: boolean;
  exitCode?: number;
}

const OUTPUT_TAIL = 4096;

export function lastLineOf(output: string): string | undefined {
  const line = stripVTControlCharacters(output)
    .split(/[\r\n]/)
    .findLast((each) => each.trim());
  return line && clip(redact(line).trim().replace(/\.$/, ''), 300);
}

/** On a full disk the output goes to memory, since a script stops at an echo that fails. */
function createOutputFile({ name, dir, settings }: Session): string {
  const create = (file: string): string => {
    writeFileSync(file, '\n', { mode: 0o600 });
    return file;
  };
  const onDisk = attempt(() => create(join(settings.state_dir, `start-${name}.log`)));
  return onDisk ?? attempt(() => create(prepareMemoryFile(dir, 'log'))) ?? '/dev/null';
}

function readTail(file: string): string {
  const tail = Buffer.alloc(OUTPUT_TAIL);
  const read = (fd: number): number =>
    readSync(fd, tail, 0, tail.length, Math.max(0, fstatSync(fd).size - tail.length));
  return tail.toString('utf8', 0, attempt(() => withFile(file, read)) ?? 0);
}

async function runAsUnit({ session, command, env, output, waitMs }: ScriptRun): Promise<ScriptExit> {
  // A proxy or a flag may hold a secret, so the variables go through a private file and not through argv.
  const { dir, name: sessionName, settings } = session;
  const variables =
    attempt(() => prepareMemoryFile(dir, 'env')) ?? join(settings.state_dir, `start-${sessionName}.env`);
  const lines = Object.entries(env).map(([name, value = '']) => `${name}="${value.replace(/["\\`$]/g, '\\$&')}"\n`);
  writeAtomically(variables, lines.join(''));
  // KillMode=process is what lets a tmux server that the script starts live on.
  const properties = [
    'Type=oneshot',
    'KillMode=process',
    `EnvironmentFile=${variables}`,
    `StandardOutput=append:${output}`,
  ];
  const options = ['--description=mcp-watchdog start script', ...properties.map((each) => `--property=${each}`)];
  // Sessions are restarted side by side, and two names may differ only in characters that a unit's name cannot have.
  const unit = `mcp-watchdog-start-${session.name.replace(/\W/g, '_').slice(0, 64)}-${process.hrtime.bigint()}`;
  const { ok, timedOut } = await runTransient(unit, options, command, waitMs);
  // systemd-run answers 1 for any failure, not the script's own code.
  return { ok: ok || timedOut };
}

/** With no pipe to us and a session of its own, so that neither we nor what it starts wait for the other. */
function runDetached({ session, command: [file = '', ...args], env, output, waitMs }: ScriptRun): Promise<ScriptExit> {
  const fd = openSync(output, 'a');
  const child = spawn(file, args, { env, cwd: session.settings.home, detached: true, stdio: ['ignore', fd, fd] });
  closeSync(fd);
  return new Promise((resolve) => {
    setTimeout(resolve, waitMs, { ok: true }).unref();
    child.once('error', () => resolve({ ok: false }));
    child.once('exit', (exitCode) => resolve({ ok: exitCode === 0, exitCode: exitCode ?? undefined }));
  });
}

function inheritedVariables(): NodeJS.ProcessEnv {
  const secrets = SECRET_KEYS.map(variableFor);
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !marksCaller(name) && !secrets.includes(name)),
  );
}

/** Runs `script`, which is the configured start script or the shipped one that it is a copy of. */
export async function runStartScript(script: string, start: Start, waitMs: number): Promise<Result<RestartReport>> {
  const { session } = start;
  const { start_script: configured, start_timeout: limit } = session.settings;
  const isUnit = ownService() !== undefined && hasUserManager();
  const env: NodeJS.ProcessEnv = { ...(!isUnit && inheritedVariables()), ...startVariables(start) };
  // timeout(1) holds the limit even if this tick is killed, and ends the script's children with it.
  const command = ['timeout', '-k', '2', String(limit / SECOND), 'bash', script, session.name];
  const output = createOutputFile(session);
  const limitLeft = countdown(limit);
  const { ok, exitCode } = await (isUnit ? runAsUnit : runDetached)({ session, command, env, output, waitMs });

  const printed = readTail(output);
  if (ownService()) for (const line of printed.split('\n').filter(Boolean)) log('notice', line);
  const lastLine = lastLineOf(printed);
  if (!ok && limitLeft() <= 0) return failure(REPAIR_PROBLEMS.scriptTimedOut(configured, limit, lastLine));
  if (!ok) return failure(REPAIR_PROBLEMS.scriptFailed(configured, exitCode, lastLine));
  // What the owner's own script exports, and where it starts claude, is unknown.
  if (script === configured) return { ok: true, lastLine };
  const lost = lostVariables(start, env);
  const remarks = [
    ...(start.launch?.pane ? [] : [REMARKS.nowInTmux(env.WATCHDOG_TMUX_SESSION ?? '')]),
    ...(lost.length > 0 ? [REMARKS.variablesLost(lost)] : []),
  ];
  return { ok: true, lastLine, remarks };
}
