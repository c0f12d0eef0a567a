import { join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { type RunResult, run } from '../system/run.ts';
import { type Account, asAccount, runAs, runtimeDirOf } from './account.ts';

export type UnitScope = 'user' | 'system';
/** A unit's properties. One that repeats has a line for each value. */
export type Properties = Record<string, string | undefined>;

/** The system's systemd or the user's own. */
export class Manager {
  readonly unitDir: string;

  constructor(
    readonly scope: UnitScope,
    readonly account: Account,
  ) {
    this.unitDir = scope === 'system' ? '/etc/systemd/system' : join(account.home, '.config/systemd/user');
  }

  run(...args: string[]): Promise<RunResult> {
    if (this.scope === 'system') return run('systemctl', ['--no-ask-password', ...args], { timeout: 60_000 });
    const env = { ...process.env, XDG_RUNTIME_DIR: runtimeDirOf(this.account) };
    return runAs(this.account, ['systemctl', '--user', ...args], env);
  }

  async runOrThrow(...args: string[]): Promise<void> {
    const { ok, stderr } = await this.run(...args);
    if (!ok) throw new UserError(`${this.commandLine(...args)} failed: ${stderr}`);
  }

  async isRunning(): Promise<boolean> {
    return (await this.run('show', '--property=Version')).ok;
  }

  /** Empty when this systemd cannot be reached. */
  async show(unit: string): Promise<Properties> {
    const properties: Properties = {};
    for (const line of (await this.run('show', unit)).stdout.split('\n')) {
      const [name = '', value] = line.split(/=(.*)/);
      if (value) properties[name] = properties[name] ? `${properties[name]}\n${value}` : value;
    }
    return properties;
  }

  /** Runs file operations with the rights of the unit folder's owner. */
  withFiles<T>(work: () => T): T {
    return this.scope === 'user' ? asAccount(this.account, work) : work();
  }

  /** The command as the user would type it. */
  commandLine(...args: string[]): string {
    return [this.scope === 'user' ? 'systemctl --user' : 'sudo systemctl', ...args].join(' ');
  }
}
