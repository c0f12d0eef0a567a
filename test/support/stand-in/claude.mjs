// Looks like an interactive claude from outside. Started by the launcher in ../world/stand-ins.ts.
import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasCachedFailure, pluginConnector } from './plugin.mjs';
import { attempt, claudeDir, readOptions, record, statField } from './shared.mjs';
import { openTerminal } from './terminal.mjs';

// Node refuses claude's flags, so they arrive joined into argv[0], and are split in place for /proc to show.
const argv = process.argv0.split('\x1f');
writeSync(openSync('/proc/self/mem', 'r+'), argv.join('\0'), Number(statField(48)));
delete process.env.NODE_OPTIONS;
if (readOptions().hidesFlags) process.title = 'claude';
// Node 24 names its main thread otherwise.
writeFileSync('/proc/self/comm', 'claude');

const args = argv.slice(1);
const flagValue = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const resumed = flagValue('--resume') ?? flagValue('-r');
const sessionId = resumed ?? flagValue('--session-id') ?? readFileSync('/proc/sys/kernel/random/uuid', 'utf8').trim();
const cwd = process.cwd();
const slug = cwd.replace(/[^a-z\d]/gi, '-');
const transcript = join(claudeDir, 'projects', slug, `${sessionId}.jsonl`);
const registry = join(claudeDir, 'sessions', `${process.pid}.json`);
const cacheDir = process.env.XDG_CACHE_HOME ?? join(process.env.HOME, '.cache');
const logName = `${new Date().toISOString().replace(/[:.]/g, '-')}.jsonl`;
const mcpLog = join(cacheDir, 'claude-cli-nodejs', slug, 'mcp-logs-plugin-telegram-telegram', logName);
const { connect, close } = pluginConnector(sessionId, mcpLog);
let isStarted = false;

function tmuxAddress() {
  const query = ['display', '-p', '-t', process.env.TMUX_PANE, '#S:#{window_id}.#{pane_id}'];
  return process.env.TMUX && attempt(() => execFileSync('tmux', query, { encoding: 'utf8' }).trim());
}

function start() {
  isStarted = true;
  const now = Date.now();
  const machine = attempt(() => readFileSync('/etc/machine-id', 'utf8').trim());
  const entry = {
    pid: process.pid,
    sessionId,
    cwd,
    startedAt: now,
    procStart: statField(22),
    version: '2.1.358',
    kind: 'interactive',
    entrypoint: 'cli',
    pidDomain: `linux:${machine}:${readlinkSync('/proc/self/ns/pid')}`,
    tmux: tmuxAddress(),
    messagingSocketPath: `/tmp/cc-socks/${process.pid}.sock`,
    status: 'idle',
    updatedAt: now,
    statusUpdatedAt: now,
  };
  mkdirSync(join(registry, '..'), { recursive: true });
  writeFileSync(registry, JSON.stringify(entry));
  if (!hasCachedFailure() && !readOptions().noPlugin) connect();
}

function refresh() {
  if (!isStarted && !readOptions().dialog) start();
  redraw();
}

function exit() {
  rmSync(registry, { force: true });
  if (process.stdout.isTTY) attempt(() => writeSync(1, '\x1b[?1049l\x1b[?25h'));
  const { exitDelayMs } = readOptions();
  if (!exitDelayMs) process.exit(0);
  close();
  setTimeout(() => process.exit(0), exitDelayMs);
}

function quit(display) {
  const line = { display, pastedContents: {}, timestamp: Date.now(), project: cwd, sessionId };
  appendFileSync(join(claudeDir, 'history.jsonl'), `${JSON.stringify(line)}\n`);
  exit();
}

if (args.includes('--version')) {
  writeSync(1, '2.1.358 (Claude Code)\n');
  process.exit(0);
}
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, exit);
process.on('SIGWINCH', refresh);
// For a test that has no terminal to type into.
process.on('SIGUSR2', () => quit('/exit'));
const launch = { args, cwd, sessionId, transcript, mcpLog, registry, procStart: statField(22) };
// A conversation has no transcript until its first input, and the real CLI cannot resume it either.
if (resumed && !existsSync(transcript)) {
  record('launch', launch);
  writeSync(2, `No conversation found with session ID: ${resumed}\n`);
  process.exit(1);
}
const redraw = openTerminal({ registry, transcript, connect, start, exit, quit, isStarted: () => isStarted });
refresh();
record('launch', launch);
setInterval(() => {}, 60_000);
// This file is preloaded. Were it to finish, Node would go on to read a program from stdin.
await new Promise(() => {});
