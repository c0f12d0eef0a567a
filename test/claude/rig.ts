import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { OWNER_ID, startBotApi } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { claudeBinary } from './install.ts';
import { startMessagesApi } from './messages-api.ts';

const RELAY = resolve('test/claude/relay.mjs');
const isRoot = process.getuid?.() === 0;

async function startRelay(file: string, args: string[]) {
  const child = spawn(file, args, {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const isReady = await Promise.race([once(child.stdout, 'data').then(() => true), exited.then(() => false)]);
  if (!isReady) throw new Error('The rig needs unshare, nsenter, ip, and root or user namespaces.');
  const stop = async () => {
    child.stdin.end();
    await exited;
  };
  return { pid: child.pid, stop };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;

/**
 * A scratch home for the real `claude`, in network and pid namespaces that reach nothing but the two mocks.
 * `claude` is on the PATH there, and the session `cc` has a bot and allows the owner.
 */
export async function startRig() {
  const home = mkdtempSync(join(tmpdir(), 'claude-rig-'));
  const project = join(home, 'project');
  const [api, model] = await Promise.all([startBotApi(), startMessagesApi()]);
  const bot = api.addBot();
  const write = (path: string, content: string | object) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === 'string' ? content : JSON.stringify(content));
  };
  const projects = { [project]: { hasTrustDialogAccepted: true } };
  write('.claude.json', { hasCompletedOnboarding: true, hasSeenAutoDefaultNudge: true, theme: 'dark', projects });
  write('.claude/channels/telegram/.env', `TELEGRAM_BOT_TOKEN=${bot.token}\n`);
  write('.claude/channels/telegram/access.json', { allowFrom: [`${OWNER_ID}`] });
  for (const folder of [project, join(home, 'bin')]) mkdirSync(folder);
  symlinkSync(await claudeBinary(), join(home, 'bin/claude'));
  const env = {
    HOME: home,
    TMPDIR: home,
    PATH: `${home}/bin:${dirname(process.execPath)}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${model.port}`,
    ANTHROPIC_AUTH_TOKEN: 'made-up',
    DISABLE_AUTOUPDATER: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    WATCHDOG_TELEGRAM_API: api.url,
  };

  const ends = [home, `${api.port}`, `${model.port}`];
  const outside = await startRelay(process.execPath, [RELAY, 'outside', ...ends]);
  const inside = await startRelay('unshare', [
    ...(isRoot ? [] : ['--map-root-user']),
    ...['--net', '--pid', '--fork', '--mount-proc', '--kill-child'],
    // The shell stays as pid 1 to reap orphans, and takes every process with it when the relay ends.
    ...['bash', '--norc', '-c', 'ip link set lo up && "$@"; exit', 'init', process.execPath, RELAY, 'inside', ...ends],
  ]);
  const init = readFileSync(`/proc/${inside.pid}/task/${inside.pid}/children`, 'utf8').trim();

  /** Runs a program inside, in the project folder, with the rig's environment alone. Await it or leave it running. */
  const run = (argv: string[], moreEnv = {}) => {
    const variables = Object.entries({ ...env, ...moreEnv }).map(([name, value]) => `${name}=${value}`);
    const enter = ['-t', init, '-n', '-p', '-m', ...(isRoot ? [] : ['-U', '--preserve-credentials'])];
    return execa('nsenter', [...enter, 'env', '-i', '-C', project, ...variables, ...argv], { stdin: 'ignore' });
  };
  const tmux = async (...args: string[]) => (await run(['tmux', '-S', join(home, 'tmux'), ...args])).stdout;
  const screen = () => tmux('capture-pane', '-p', '-t', '=cc:');
  const press = (key: string) => tmux('send-keys', '-t', '=cc:', key);
  const registry = (pid: string) => JSON.parse(readFileSync(join(home, `.claude/sessions/${pid}.json`), 'utf8'));

  /** Starts an interactive claude in tmux, and returns its pid inside at once. */
  async function launchClaude(moreEnv = {}, args: string[] = []): Promise<string> {
    const variables = Object.entries(moreEnv).map(([name, value]) => `${name}=${value}`);
    await tmux('new-session', '-d', '-s', 'cc', '-x', '250', '-y', '50', 'env', ...variables, 'claude', ...args);
    return tmux('display-message', '-p', '-t', '=cc:', '#{pane_pid}');
  }

  return {
    ...{ home, project, api, bot, model, write, run, tmux, screen, press, registry, launchClaude },
    /** Starts an interactive claude in tmux, waits for its prompt, and returns its pid inside. */
    async startClaude(moreEnv = {}, args: string[] = []): Promise<string> {
      const pid = await launchClaude(moreEnv, args);
      await waitFor(() => registry(pid).status === 'idle', 60_000);
      await waitFor(async () => (await screen()).includes('❯'));
      return pid;
    },
    async type(line: string) {
      await tmux('send-keys', '-t', '=cc:', '-l', line);
      await waitFor(async () => (await screen()).includes(line));
      await press('Enter');
    },
    async close() {
      await Promise.all([inside.stop(), outside.stop(), api.close(), model.close()]);
      rmSync(home, { recursive: true, force: true });
    },
  };
}
