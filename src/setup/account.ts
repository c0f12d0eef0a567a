import { userInfo } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { type RunResult, run } from '../system/run.ts';
import { refusals } from './lexicon.ts';
import { PATH_VARIABLES, rerunWithSudo } from './sudo.ts';

/** The user whose sessions are watched. */
export interface Account {
  name: string;
  uid: number;
  gid: number;
  home: string;
  /** The user's PATH. Root never looks for a program there. */
  path: string;
  /** Root is acting for this user. */
  isViaRoot: boolean;
}

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export const isRoot = (): boolean => process.getuid?.() === 0;
export const runtimeDirOf = ({ uid, isViaRoot }: Account): string =>
  (!isViaRoot && process.env.XDG_RUNTIME_DIR) || `/run/user/${uid}`;

/** Runs a program as the user, with `env` as its whole environment. */
export function runAs(
  account: Account,
  [file = '', ...args]: string[],
  env = process.env,
  timeout = 60_000,
): Promise<RunResult> {
  const { uid, gid, isViaRoot } = account;
  // Detached, so that an interactive shell cannot take the terminal.
  const identity = isViaRoot && { uid, gid, cwd: '/', detached: true };
  return run(file, args, { ...identity, env, extendEnv: false, stdin: 'ignore', timeout, killSignal: 'SIGKILL' });
}

/** Runs file operations with the user's own rights, so that root neither owns the result nor follows the user's links. */
export function asAccount<T>({ name, uid, gid, isViaRoot }: Account, work: () => T): T {
  if (!isViaRoot) return work();
  const groups = process.getgroups?.() ?? [];
  joinGroupsOf(name, gid);
  process.setegid?.(gid);
  process.seteuid?.(uid);
  try {
    return work();
  } finally {
    process.seteuid?.(0);
    process.setegid?.(0);
    process.setgroups?.(groups);
  }
}

/** Gives up root for good. */
export function become({ name, uid, gid, isViaRoot }: Account): void {
  if (!isViaRoot) return;
  joinGroupsOf(name, gid);
  process.setgid?.(gid);
  process.setuid?.(uid);
}

function joinGroupsOf(name: string, gid: number): void {
  // Missing from Node's type declarations.
  (process as unknown as { initgroups(user: string, group: number): void }).initgroups(name, gid);
}

/**
 * sudo drops the user's variables, so this asks their shell: it sets those that name folders, and returns their PATH.
 * The shell is interactive because nvm and bun set themselves up in .bashrc.
 */
async function adoptEnvironment(account: Account, shell: string): Promise<string> {
  const { env } = process;
  const identity = { HOME: account.home, USER: account.name, LOGNAME: account.name };
  const usual = `${join(account.home, '.local/bin')}:${SYSTEM_PATH}`;
  const { stdout } = await runAs(
    account,
    [shell, '-lic', 'printf "\\0"; env -0'],
    { ...identity, PATH: usual },
    10_000,
  );
  const theirs = Object.fromEntries(stdout.split('\0').map((entry) => entry.split(/=(.*)/s)));
  const isRoots = (path: string): boolean => `${path}/`.startsWith(`${userInfo().homedir}/`);
  for (const name of PATH_VARIABLES) {
    const value = (!isRoots(env[name] ?? '') && env[name]) || theirs[name];
    if (value) env[name] = value;
    else delete env[name];
  }
  const given = (env.PATH ?? '').split(':').filter((folder) => !isRoots(folder));
  delete env.DBUS_SESSION_BUS_ADDRESS;
  Object.assign(env, identity, { XDG_RUNTIME_DIR: runtimeDirOf(account) });
  return [theirs.PATH ?? usual, ...given].join(':');
}

/** Chooses the named user, else sudo's caller, else this process's user. From then on, HOME and the XDG folders are that user's. */
export async function adoptAccount(named?: string): Promise<Account> {
  const [uid = 0, gid = 0] = [process.getuid?.(), process.getgid?.()];
  const self = attempt(() => userInfo());
  const own = self?.username ?? String(uid);
  const wanted = named ?? ((isRoot() && process.env.SUDO_USER) || own);
  const path = process.env.PATH ?? '';
  if (wanted === own)
    return { name: own, uid, gid, home: process.env.HOME || (self?.homedir ?? '/'), path, isViaRoot: false };
  if (!isRoot()) throw new UserError(refusals.needsRoot(refusals.otherUser(wanted), rerunWithSudo()));
  const entry = await run('getent', ['passwd', '--', wanted]);
  const [name = '', , theirUid, theirGid, , home = '', shell] = entry.stdout.split(':');
  if (!entry.ok) throw new UserError(refusals.noSuchUser(wanted));
  const account = { name, uid: Number(theirUid), gid: Number(theirGid), home, path, isViaRoot: true };
  return { ...account, path: await adoptEnvironment(account, shell || '/bin/sh') };
}
