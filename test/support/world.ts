import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { type Bot, type BotApi, startBotApi } from './bot-api.ts';
import { type CliResult, type RunningCli, runCli, startCli } from './cli.ts';
import { killHeirsOf, readOrEmpty } from './world/processes.ts';
import { Session, type SessionOptions, type StartOptions } from './world/session.ts';
import { installStandIns } from './world/stand-ins.ts';

export { isAlive, signal } from './world/processes.ts';
export type { Session };

export interface WorldOptions {
  /** A HOME to use in place of a scratch one. It is kept at the end. */
  home?: string;
  /** A copy of test/support/stand-in, for a bundle that runs outside the checkout. */
  standInSources?: string;
  api?: Parameters<typeof startBotApi>[0];
  /** How `run` runs a command. By default it starts a process. */
  runner?: typeof runCli;
}

/** A user's machine in a scratch folder: HOME, tmux, Telegram, and sessions of stand-in processes. */
export class World {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'world-')));
  readonly standInDir = join(this.root, 'stand-in');
  readonly home: string;
  readonly stateDir: string;
  readonly configFile: string;
  /** The whole environment of whatever the world starts. Tests may add to it. */
  readonly env: Record<string, string>;
  private readonly runner: typeof runCli;

  constructor(
    readonly api: BotApi,
    { home, standInSources = 'test/support/stand-in', runner = runCli }: WorldOptions,
  ) {
    this.runner = runner;
    this.home = home ?? join(this.root, 'home');
    this.stateDir = join(this.home, '.local', 'state', 'mcp-watchdog');
    this.configFile = join(this.home, '.config', 'mcp-watchdog', 'config.toml');
    this.env = {
      HOME: this.home,
      PATH: `${join(this.standInDir, 'bin')}:${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/usr/sbin`,
      LANG: 'C.UTF-8',
      // tmux would otherwise use the account's login shell, which may be nologin.
      SHELL: '/bin/bash',
      TMUX_TMPDIR: this.root,
      WATCHDOG_TELEGRAM_API: api.url,
      STAND_IN_DIR: this.standInDir,
    };
    mkdirSync(this.home, { recursive: true });
    installStandIns(this.standInDir, api.url, resolve(standInSources));
  }

  /** Writes the channel folder and starts nothing. Two sessions that are given one bot conflict. */
  addSession(name = 'cc', { bot = this.api.addBot(), ...options }: SessionOptions & { bot?: Bot } = {}): Session {
    return new Session(this, name, bot, options);
  }

  async startSession(name = 'cc', options: SessionOptions & StartOptions & { bot?: Bot } = {}): Promise<Session> {
    const session = this.addSession(name, options);
    await session.start(options);
    return session;
  }

  /** Runs mcp-watchdog to its end. A variable set to undefined is left out. */
  run(args: string[], env: NodeJS.ProcessEnv = {}, stdin?: string): Promise<CliResult> {
    return this.runner(args, { env: { ...this.env, ...env }, cwd: this.home, stdin });
  }

  /** Starts mcp-watchdog and leaves it running. */
  spawn(args: string[], env: NodeJS.ProcessEnv = {}): RunningCli {
    return startCli(args, { env: { ...this.env, ...env }, cwd: this.home });
  }

  /** The path is taken from HOME. Returns it in full. */
  writeFile(path: string, content: string, mode = 0o600): string {
    const file = resolve(this.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  writeConfig(toml: string): string {
    return this.writeFile(this.configFile, toml);
  }

  async tmux(...args: string[]): Promise<string> {
    return (await promisify(execFile)('tmux', args, { env: this.env })).stdout;
  }

  /** What the product keeps in /dev/shm about this world's sessions. A reboot would remove these. */
  memoryFiles(): string[] {
    const folders = readdirSync('/dev/shm').filter((name) => name.startsWith(`mcp-watchdog-${process.getuid?.()}-`));
    return folders
      .flatMap((folder) => readdirSync(join('/dev/shm', folder)).map((name) => join('/dev/shm', folder, name)))
      .filter((file) => readOrEmpty(file).includes(this.root));
  }

  /** Ends whatever descends from this world, however it was started, and nothing else. */
  async cleanup(): Promise<void> {
    await killHeirsOf(`STAND_IN_DIR=${this.standInDir}`);
    await this.api.close();
    for (const file of this.memoryFiles()) rmSync(file, { force: true });
    rmSync(this.root, { recursive: true, force: true });
  }
}

export async function createWorld(options: WorldOptions = {}): Promise<World> {
  return new World(await startBotApi(options.api), options);
}
