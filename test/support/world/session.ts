import { spawn } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Bot, type Json, OWNER_ID } from '../bot-api.ts';
import { waitFor } from '../wait.ts';
import { isAlive, parentOf, readOrEmpty, signal } from './processes.ts';
import { quote, type StandInOptions } from './stand-ins.ts';
import { appendEntry, type EntryFields, Transcript } from './transcript.ts';

const CHANNEL_FLAGS = ['--channels', 'plugin:telegram@claude-plugins-official'];

export interface Host {
  home: string;
  standInDir: string;
  env: Record<string, string>;
  tmux(...args: string[]): Promise<string>;
}

export interface SessionOptions extends StandInOptions {
  allowFrom?: number[];
  /** By default, a folder of its own under HOME. */
  cwd?: string;
}

export interface StartOptions {
  /** `true` makes claude the pane's own command; `shell` types it into a bash with job control. */
  tmux?: boolean | 'shell';
  /** A `while` loop starts claude again this many seconds after each exit. With `tmux: 'shell'` it is typed there. */
  loop?: number;
  /** All of claude's arguments, by default `--channels` for the plugin. */
  args?: string[];
  env?: Record<string, string>;
  /** By default it waits for the first poll, or only for claude when the options rule a poll out. */
  until?: 'claude' | 'poller' | 'polling';
}

/** One start of a claude on this session's folder. */
export interface Launch {
  pid: number;
  at: number;
  procStart: string;
  args: string[];
  cwd: string;
  sessionId: string;
  transcript: string;
  mcpLog: string;
  registry: string;
}

function replaceJson(path: string, value: Json): void {
  writeFileSync(`${path}.new`, JSON.stringify(value));
  renameSync(`${path}.new`, path);
}

export class Session {
  /** The channel folder. */
  readonly dir: string;
  readonly cwd: string;
  private options: StandInOptions = {};

  constructor(
    private readonly host: Host,
    readonly name: string,
    readonly bot: Bot,
    { allowFrom = [OWNER_ID], cwd = join(host.home, 'work', name), ...options }: SessionOptions,
  ) {
    this.dir = join(host.home, '.claude', 'channels', name === 'cc' ? 'telegram' : `telegram-${name}`);
    this.cwd = cwd;
    for (const folder of [this.dir, cwd]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(this.dir, '.env'), `TELEGRAM_BOT_TOKEN=${bot.token}\n`, { mode: 0o600 });
    const access = { dmPolicy: 'allowlist', allowFrom: allowFrom.map(String), groups: {}, pending: {} };
    replaceJson(join(this.dir, 'access.json'), access);
    this.configure(options);
  }

  /** Adds to the options. A running claude takes them at once, a poller at its start. */
  configure(options: StandInOptions): void {
    this.options = { ...this.options, ...options };
    replaceJson(this.controlFile('json'), this.options);
    this.refresh();
  }

  /** Starting a session that runs already gives a second claude, which takes its poller. */
  async start({
    tmux,
    loop,
    args = CHANNEL_FLAGS,
    env,
    until = this.furthestStage(),
  }: StartOptions = {}): Promise<Launch> {
    const known = this.launches.length;
    const variables = { ...(this.name !== 'cc' && { TELEGRAM_STATE_DIR: this.dir }), ...env };
    const once = ['env', ...Object.entries(variables).map((pair) => pair.join('=')), 'claude', ...args];
    const inLoop = loop !== undefined && `while true; do ${once.map(quote).join(' ')}; sleep ${loop}; done`;
    const command = inLoop ? ['bash', '-c', inLoop] : once;
    if (tmux) {
      const pane = tmux === 'shell' ? ['bash', '--norc'] : command;
      await this.host.tmux('new-session', '-d', '-s', this.name, '-x', '120', '-y', '30', '-c', this.cwd, ...pane);
      if (tmux === 'shell') await this.sendKeys(inLoop || once.join(' '), 'Enter');
    } else {
      // As an orphan: a parent that stayed alive would look like a supervisor.
      spawn('setsid', ['-f', ...command], { cwd: this.cwd, env: this.host.env, stdio: 'ignore' }).unref();
    }
    const launch = await waitFor(() => this.launches[known]);
    if (until !== 'claude') await waitFor(() => this.events('connect').some(({ pid }) => pid === launch.pid));
    if (until === 'polling')
      await (this.options.noPidFile ? waitFor(() => this.bot.isPolled) : this.waitUntilPolling());
    return launch;
  }

  /** Ends claude as `/exit` does. */
  async quit(): Promise<void> {
    const { pid } = this.claude;
    process.kill(pid, 'SIGUSR2');
    await waitFor(() => !isAlive(pid));
  }

  /** Resolves with the poller's pid. */
  waitUntilPolling(timeoutMs?: number): Promise<number> {
    return waitFor(() => this.bot.isPolled && isAlive(this.pollerPid) && this.pollerPid, timeoutMs);
  }

  /** Leaves a poller that outlives its claude and ignores SIGTERM, and returns its pid. Call it before `start`. */
  async startStray(options: StandInOptions = { neverPolls: true }): Promise<number> {
    const usual = this.options;
    this.configure({ ...options, stubborn: true });
    await signal((await this.start()).pid, 'SIGKILL');
    this.options = {};
    this.configure(usual);
    return this.pollerPid;
  }

  /** Oldest first, those by the product's start script included. */
  get launches(): Launch[] {
    return this.events('launch') as Launch[];
  }

  /** The newest launch, to which the members below refer. */
  get claude(): Launch {
    const launch = this.launches.at(-1);
    if (!launch) throw new Error(`No claude has started for ${this.name}`);
    return launch;
  }

  /** What `bot.pid` says. Throws when there is none, since a signal to pid 0 would hit the test itself. */
  get pollerPid(): number {
    const pid = Number(readOrEmpty(join(this.dir, 'bot.pid')));
    if (!(pid > 1)) throw new Error(`${this.name} has no bot.pid`);
    return pid;
  }

  get wrapperPid(): number {
    return parentOf(this.pollerPid);
  }

  get transcript(): Transcript {
    return new Transcript(this.claude.transcript, this.claude.sessionId);
  }

  /** Every key that reached a claude. Enter is `\r`. */
  get keys(): string {
    return this.texts('keys').join('');
  }

  /** The lines that were entered. */
  get submitted(): string[] {
    return this.texts('submit');
  }

  /** The Telegram messages that a claude has read from its poller. */
  get received(): string[] {
    return this.texts('message');
  }

  /** Rewrites the registry file, and the screen follows. `at` is since when; other fields are written as given. */
  setStatus(status: 'idle' | 'busy' | 'shell' | 'waiting', { at = Date.now(), ...fields }: EntryFields = {}): void {
    const { registry } = this.claude;
    const waitingFor = status === 'waiting' ? 'permission prompt' : undefined;
    const change = { status, waitingFor, updatedAt: at, statusUpdatedAt: at, ...fields };
    replaceJson(registry, { ...JSON.parse(readOrEmpty(registry)), ...change });
    this.refresh();
  }

  appendMcpLog(debug: string, fields: EntryFields = {}): void {
    const { mcpLog, sessionId, cwd } = this.claude;
    appendEntry(mcpLog, { debug, sessionId, cwd, ...fields });
  }

  /** Takes tmux's key names, or text. */
  async sendKeys(...keys: string[]): Promise<void> {
    await this.host.tmux('send-keys', '-t', `=${this.name}:`, ...keys);
  }

  screen(): Promise<string> {
    return this.host.tmux('capture-pane', '-p', '-t', `=${this.name}:`);
  }

  private furthestStage(): StartOptions['until'] {
    const { dialog, noPlugin, pollerDelayMs, neverPolls } = this.options;
    if (dialog || noPlugin || pollerDelayMs) return 'claude';
    return neverPolls ? 'poller' : 'polling';
  }

  private refresh(): void {
    const pid = this.launches.at(-1)?.pid;
    if (pid && isAlive(pid)) process.kill(pid, 'SIGWINCH');
  }

  private controlFile(extension: string): string {
    return join(this.host.standInDir, `${basename(this.dir)}.${extension}`);
  }

  private events(type: string): Json[] {
    const lines = readOrEmpty(this.controlFile('events')).split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line)).filter((event) => event.type === type);
  }

  private texts(type: string): string[] {
    return this.events(type).map(({ text }) => text);
  }
}
