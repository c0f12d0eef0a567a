// Behaves like the official plugin's server.ts on grammY, as far as that shows from outside.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, channelDir, readOptions } from './shared.mjs';

writeFileSync('/proc/self/comm', 'bun');
const options = readOptions();
const pidFile = join(channelDir, 'bot.pid');
const apiUrl = options.apiUrl ?? process.env.STAND_IN_API;
const { Agent, request } = await import(apiUrl.startsWith('https:') ? 'node:https' : 'node:http');
const agent = new Agent({ keepAlive: true });
const read = (path) => attempt(() => readFileSync(path, 'utf8')) ?? '';
const token = process.env.TELEGRAM_BOT_TOKEN ?? read(join(channelDir, '.env')).match(/^TELEGRAM_BOT_TOKEN=(.*)$/m)?.[1];
const say = (text) => process.stderr.write(`telegram channel: ${text}\n`);
const tellClaude = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const touchLastSid = () => writeFileSync(join(channelDir, 'last_sid'), process.env.CLAUDE_CODE_SESSION_ID);
let offset = 1;

/** Never rejects: a network failure is an answer without `ok`. */
function call(method, args = {}) {
  return new Promise((resolve) => {
    const url = `${apiUrl}/bot${token}/${method}`;
    const headers = { 'content-type': 'application/json' };
    const outgoing = request(url, { method: 'POST', agent, headers, timeout: 300_000 }, (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('close', () => resolve(attempt(() => JSON.parse(Buffer.concat(chunks))) ?? {}));
    });
    outgoing.on('timeout', () => outgoing.destroy()).on('error', () => resolve({}));
    outgoing.end(JSON.stringify(args));
  });
}

function deliver({ update_id, message }) {
  offset = update_id + 1;
  if (!message) return;
  const meta = { chat_id: String(message.chat.id), message_id: String(message.message_id) };
  tellClaude({ method: 'notifications/claude/channel', params: { content: message.text, meta } });
  call('sendChatAction', { chat_id: meta.chat_id, action: 'typing' });
  if (options.lastSid) touchLastSid();
}

/** grammY's loop, which only a 401 or a 409 ends. */
async function pollUntilRefused() {
  for (let allowed = []; ; ) {
    if (options.lastSid === 'poll') touchLastSid();
    const answer = await call('getUpdates', { offset, timeout: 30, allowed_updates: allowed });
    if ([401, 409].includes(answer.error_code)) return;
    if (answer.ok) allowed = undefined;
    else await sleep((answer.parameters?.retry_after ?? 3) * 1000);
    answer.result?.forEach(deliver);
  }
}

/** A lap that gets as far as polling resets the back-off, so a 409 loop has no delay. */
async function pollForEver() {
  let me;
  for (let failures = 0; ; await sleep(Math.min(failures, 15) * 1000)) {
    const [self, cleared] = await Promise.all([me ?? call('getMe'), call('deleteWebhook')]);
    failures = self.ok && cleared.ok ? 0 : failures + 1;
    if (failures > 0) continue;
    me = self;
    say(`polling as @${me.result.username}`);
    call('setMyCommands', { commands: [{ command: 'start', description: 'Start' }] });
    await pollUntilRefused();
  }
}

function takePidFile() {
  const holder = Number.parseInt(read(pidFile), 10);
  // Written first, or the holder could remove it on its way out.
  writeFileSync(pidFile, String(process.pid));
  if (holder > 1 && holder !== process.pid && read(`/proc/${holder}/cmdline`).includes('server.ts')) {
    say(`replacing stale poller pid=${holder}`);
    attempt(() => process.kill(holder, 'SIGTERM'));
  }
}

function shutDown() {
  if (options.stubborn) return;
  if (Number.parseInt(read(pidFile), 10) === process.pid) rmSync(pidFile, { force: true });
  process.exit(0);
}

if (!token) {
  say('TELEGRAM_BOT_TOKEN required');
  process.exit(1);
}
for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on('error', () => {});
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, shutDown);
process.stdin.on('close', shutDown).resume();
setInterval(() => {}, 60_000);
if (options.pollerDelayMs) await sleep(options.pollerDelayMs);
if (!options.noPidFile) takePidFile();
tellClaude({ id: 0, result: { serverInfo: { name: 'telegram' } } });
if (!options.neverPolls) pollForEver();
