import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { unusualClaudeDir } from '../config/channel.ts';
import type { Session } from '../config/sessions.ts';
import { UserError } from '../system/errors.ts';
import { readProcess } from '../system/process.ts';
import { readLaunch } from '../watchdog/store/launches.ts';
import { claudeEnvironment } from './environment.ts';
import { notStarted } from './lexicon.ts';
import { endMarkedProcesses, PROCESS_MARK } from './process-tree.ts';

const OUTPUT_KEPT = 16_000;

/** A running `claude auth login`. */
export interface LoginProcess {
  /** What it has printed since the last code was entered. */
  output: { stdout: string; stderr: string };
  /** Undefined while it runs. */
  hasSucceeded?: boolean;
  enter(code: string): void;
  end(): Promise<void>;
}

/** The session's own claude and environment, so that the login is stored where that session reads it. */
export async function startLogin(session: Session, usualClaude: string, mark: string): Promise<LoginProcess> {
  const { execa } = await import('execa');
  const { settings } = session;
  const launch = readLaunch(session);
  const file = launch?.executable && existsSync(launch.executable) ? launch.executable : usualClaude;
  const configDir = launch ? launch.claudeConfigDir : unusualClaudeDir(settings.claude_config_dir, settings.home);
  const env = {
    ...claudeEnvironment(settings, launch?.environment),
    CLAUDE_CONFIG_DIR: configDir,
    // Nobody is at the host to use a browser.
    BROWSER: 'true',
    [PROCESS_MARK]: mark,
  };
  const options = { env, extendEnv: false, detached: true, buffer: false, reject: false, cwd: settings.home };
  const child = execa(file, ['auth', 'login'], options);
  if (child.pid === undefined) throw new UserError(notStarted(file, String((await child).code)));
  const claude = readProcess(child.pid);
  const login: LoginProcess = {
    output: { stdout: '', stderr: '' },
    enter(code) {
      login.output = { stdout: '', stderr: '' };
      child.stdin.write(`${code}\n`);
    },
    end: () => endMarkedProcesses(mark, claude),
  };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      login.output[stream] = (login.output[stream] + stripVTControlCharacters(text)).slice(-OUTPUT_KEPT);
    });
  }
  child.once('exit', (code) => {
    login.hasSucceeded = code === 0;
  });
  return login;
}
