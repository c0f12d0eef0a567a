import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { shellQuote } from '../../src/system/quote.ts';
import { waitFor } from '../support/wait.ts';
import type { Scene } from './resident.ts';
import { BOX_SCRIPT } from './share.ts';

const UIDS = { root: 0, alice: 1000, bob: 1001 };
/** Where npm has put the package. `mcp-watchdog` on the PATH is a link into it. */
export const PACKAGE = '/usr/local/lib/node_modules/mcp-watchdog';

export interface BoxOptions {
  scope?: 'user' | 'system';
  user?: keyof typeof UIDS;
  /** From `prepareShare`. Tests get it from their global setup. */
  share?: string;
}

export interface ShellResult {
  code?: number;
  /** stdout and stderr. */
  output: string;
}

/** A booted machine with the package on it, and a user who has a World: stand-in sessions and a loopback Bot API. */
export class Box {
  readonly scope: 'user' | 'system';
  readonly user: keyof typeof UIDS;
  readonly home: string;
  readonly stateDir: string;
  readonly configFile: string;
  readonly unitDir: string;
  /** The user's environment. */
  env: Record<string, string>;
  private readonly boxEnv: NodeJS.ProcessEnv;
  private readonly answers = new EventEmitter();
  private resident?: ChildProcess;
  private calls = 0;

  constructor({ scope = 'user', user = 'alice', share = process.env.BOX_SHARE }: BoxOptions = {}) {
    this.scope = scope;
    this.user = user;
    this.home = user === 'root' ? '/root' : `/home/${user}`;
    this.stateDir = `${this.home}/.local/state/mcp-watchdog`;
    this.configFile = `${this.home}/.config/mcp-watchdog/config.toml`;
    this.unitDir = scope === 'user' ? `${this.home}/.config/systemd/user` : '/etc/systemd/system';
    this.env = { HOME: this.home, USER: user, XDG_RUNTIME_DIR: `/run/user/${UIDS[user]}` };
    this.boxEnv = {
      ...process.env,
      BOX_NAME: randomBytes(4).toString('hex'),
      BOX_SHARE: share,
      BOX_NODE: process.execPath,
    };
  }

  async boot(): Promise<this> {
    await execa('bash', [BOX_SCRIPT, 'up'], { env: this.boxEnv });
    await this.root('cp -a /mnt/share/npm/. /usr/local/');
    const argv = [BOX_SCRIPT, 'run', ...this.asUser(), 'node', '/mnt/share/resident.mjs'];
    const resident = spawn('bash', argv, { env: this.boxEnv, stdio: ['pipe', 'pipe', 'inherit'] });
    this.resident = resident;
    createInterface({ input: resident.stdout }).on('line', (line) => {
      const answer = JSON.parse(line);
      this.answers.emit(answer.id, answer);
    });
    Object.assign(this.env, await this.inside(({ world }) => world.env));
    // As a user's own profile would, so that install can find claude under sudo.
    await this.sh(`echo 'PATH=${this.env.PATH}' > .profile`);
    return this;
  }

  async shutDown(): Promise<void> {
    this.resident?.stdin?.end();
    await execa('bash', [BOX_SCRIPT, 'down'], { env: this.boxEnv });
  }

  /** Runs a function in the box, as the user. It travels as text, so it sees only its arguments; those and its result are JSON. */
  async inside<A extends unknown[], T>(work: (scene: Scene, ...args: A) => T, ...args: A): Promise<Awaited<T>> {
    const id = `call ${++this.calls}`;
    this.resident?.stdin?.write(`${JSON.stringify({ id, source: String(work), args })}\n`);
    const [{ value, error }] = await once(this.answers, id);
    if (error) throw new Error(`${error}\n${await this.journal()}`);
    return value;
  }

  /** A shell command that may fail. */
  async attempt(script: string, who: 'user' | 'root' = 'user'): Promise<ShellResult> {
    const argv = [BOX_SCRIPT, 'run', ...(who === 'user' ? this.asUser() : []), 'bash', '-ec', script];
    const { exitCode, all } = await execa('bash', argv, {
      env: this.boxEnv,
      all: true,
      reject: false,
      stdin: 'ignore',
    });
    return { code: exitCode, output: all };
  }

  /** A shell command as the user. Answers with its output, and throws when it fails. */
  async sh(script: string, who: 'user' | 'root' = 'user'): Promise<string> {
    const { code, output } = await this.attempt(script, who);
    if (code !== 0) throw new Error(`${script} exited ${code}:\n${output}`);
    return output;
  }

  root(script: string): Promise<string> {
    return this.sh(script, 'root');
  }

  /** As whoever may manage the units of this box's scope: the user, or root as sudo leaves it. */
  manage(script: string): Promise<string> {
    if (this.scope === 'user') return this.sh(script);
    return this.root(
      `export SUDO_USER=${this.user} WATCHDOG_TELEGRAM_API=${this.env.WATCHDOG_TELEGRAM_API}; ${script}`,
    );
  }

  install(flags = ''): Promise<string> {
    return this.manage(`mcp-watchdog install ${this.scope === 'system' ? '--system' : ''} ${flags}`);
  }

  systemctl(args: string): Promise<string> {
    return this.manage(`systemctl --${this.scope} ${args}`);
  }

  /** One run of the service, to its end, whether it fails or not. Then waits for the guard. */
  async tick(): Promise<void> {
    await this.systemctl('start mcp-watchdog.service || true');
    await waitFor(async () => !(await this.systemctl('list-jobs')).includes('guard'), 60_000);
  }

  async dropIn(unit: string, text: string): Promise<void> {
    await this.manage(
      `mkdir -p ${this.unitDir}/${unit}.d; echo ${shellQuote(text)} > ${this.unitDir}/${unit}.d/test.conf`,
    );
    await this.systemctl('daemon-reload');
  }

  async quickenTimer(seconds: number): Promise<void> {
    await this.dropIn('mcp-watchdog.timer', `[Timer]\nOnCalendar=*:*:0/${seconds}`);
    await this.systemctl('restart mcp-watchdog.timer');
  }

  /** Leaves the timer active but never due, so that only a wake-up starts a tick. */
  async silenceTimer(): Promise<void> {
    await this.dropIn('mcp-watchdog.timer', '[Timer]\nOnCalendar=\nOnCalendar=2099-01-01');
    await this.systemctl('restart mcp-watchdog.timer');
    await this.systemctl('daemon-reload');
  }

  /** Waits until no tick is running and no wake-up is pending. */
  async settle(): Promise<void> {
    const isQuiet = async () =>
      (await this.systemctl('show -P ActiveState mcp-watchdog.service')) === 'inactive' &&
      (await this.attempt(`[ -e ${this.stateDir}/wake ]`)).code !== 0;
    await waitFor(isQuiet, 60_000);
  }

  /** Changes whenever the service has run. */
  lastRun(): Promise<string> {
    return this.systemctl('show -P ExecMainStartTimestampMonotonic mcp-watchdog.service');
  }

  startSession(name = 'cc', tmux: boolean | 'shell' = false, options = {}): Promise<void> {
    return this.inside(
      async ({ world, sessions }, name, options) => {
        sessions[name] = await world.startSession(name, options);
      },
      name,
      { tmux, ...options },
    );
  }

  /** The texts that Telegram has accepted. */
  sent(): Promise<string[]> {
    return this.inside(({ api }) => api.sent.map(({ text }) => text));
  }

  /** Waits until as many messages have this part, and answers with the last. */
  message(part: string, count = 1, timeoutMs = 45_000): Promise<string> {
    return this.inside(
      ({ api, waitFor }, part, count, timeoutMs) =>
        waitFor(() => api.sent.filter(({ text }) => text.includes(part))[count - 1]?.text, timeoutMs),
      part,
      count,
      timeoutMs,
    );
  }

  journal(filter = '-t mcp-watchdog'): Promise<string> {
    return this.root(`journalctl --sync; journalctl -q -o cat ${filter}`);
  }

  private asUser(): string[] {
    const variables = Object.entries(this.env).map((pair) => pair.join('='));
    return [
      'setpriv',
      `--reuid=${this.user}`,
      `--regid=${this.user}`,
      '--init-groups',
      'env',
      '-C',
      this.home,
      ...variables,
    ];
  }
}
