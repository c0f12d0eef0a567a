import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt, listFolder } from '../../src/system/files.ts';
import { OWNER_ID, startBotApi } from '../support/bot-api.ts';
import { runCli } from '../support/cli.ts';
import { waitFor } from '../support/wait.ts';

export const GROUP_ID = -1_000_000_000_007;

/** A scratch home with one Telegram session, whose "claude" is a process that only sleeps. */
export async function startSession() {
  const home = fs.mkdtempSync(join(tmpdir(), 'card-'));
  const api = await startBotApi();
  const bot = api.addBot();
  api.addChat({ id: GROUP_ID, topics: [9] });
  const write = (path: string, content: string) => {
    fs.mkdirSync(join(home, path, '..'), { recursive: true });
    fs.writeFileSync(join(home, path), content);
  };
  const channel = '.claude/channels/telegram-cc2';
  write(`${channel}/.env`, `TELEGRAM_BOT_TOKEN=${bot.token}\n`);
  write(`${channel}/access.json`, JSON.stringify({ allowFrom: [`${OWNER_ID}`], groups: { [GROUP_ID]: {} } }));
  const claude = spawn('sleep', ['600']);
  const stateDir = join(home, 'state');
  const env = {
    HOME: home,
    WATCHDOG_STATE_DIR: stateDir,
    WATCHDOG_TELEGRAM_API: api.url,
    TELEGRAM_STATE_DIR: join(home, channel),
    CLAUDE_PID: `${claude.pid}`,
  };
  const read = (...path: string[]) => attempt(() => fs.readFileSync(join(...path), 'utf8')) ?? '';
  const writers = () =>
    fs
      .readdirSync('/proc')
      .filter((pid) => Number(pid) && read('/proc', pid, 'cmdline').includes('\0card-writer\0'))
      .filter((pid) => read('/proc', pid, 'environ').includes(home))
      .map(Number);
  const killWriters = async () => {
    const pids = writers();
    for (const pid of pids) attempt(() => process.kill(pid, 'SIGKILL'));
    // A dying process loses its command line before it lets go of its lock.
    await waitFor(() => pids.every((pid) => listFolder(`/proc/${pid}/task`).length <= 1) && writers().length === 0);
  };
  const files = () => listFolder(join(stateDir, 'progress'));

  return {
    ...{ home, api, bot, claude, env, stateDir, write, writers, killWriters, files },
    stored: () => `${files().map((name) => read(stateDir, 'progress', name))}`,
    async hook(...payloads: object[]) {
      for (const each of payloads) await runCli(['hook'], { env, stdin: JSON.stringify(each) });
    },
    setStatus: (status: string) =>
      write(`.claude/sessions/${claude.pid}.json`, JSON.stringify({ status, statusUpdatedAt: Date.now() })),
    shows: (part: string, timeoutMs?: number) => waitFor(() => api.sent.at(-1)?.text.includes(part), timeoutMs),
    isTidy: () => waitFor(() => files().length === 0 && writers().length === 0),
    async close() {
      claude.kill();
      await killWriters();
      await api.close();
      fs.rmSync(home, { recursive: true });
    },
  };
}
