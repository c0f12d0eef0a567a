// The stand-in claude's side of the plugin: starting it, reading it, and the files kept about it.
import { spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { claudeDir, readJson, readOptions, record } from './shared.mjs';

export const SERVER_NAME = 'plugin:telegram:telegram';
const FAILURE_CACHE = join(claudeDir, 'mcp-needs-auth-cache.json');
const root = join(process.env.STAND_IN_DIR, 'plugins', 'telegram');

export const hasCachedFailure = () => Date.now() - readJson(FAILURE_CACHE)?.[SERVER_NAME]?.timestamp < 15 * 60_000;

function disconnect(wrapper) {
  for (const stream of wrapper?.stdio ?? []) stream.destroy();
  wrapper?.kill();
}

/** `connect` starts the plugin afresh and resolves with whether it came up. */
export function pluginConnector(sessionId, logFile) {
  const cwd = process.cwd();
  const env = {
    ...process.env,
    CLAUDECODE: '1',
    CLAUDE_PLUGIN_ROOT: root,
    CLAUDE_PROJECT_DIR: cwd,
    CLAUDE_CODE_SESSION_ID: sessionId,
    CLAUDE_CODE_MESSAGING_SOCKET: `/tmp/cc-socks/${process.pid}.sock`,
  };
  let current;

  function log(fields) {
    mkdirSync(join(logFile, '..'), { recursive: true });
    appendFileSync(logFile, `${JSON.stringify({ ...fields, timestamp: new Date().toISOString(), sessionId, cwd })}\n`);
  }

  function noteSuccess() {
    const { channelSkipped, channelUnmentioned } = readOptions();
    const result = channelSkipped ? 'skipped: channels feature is not currently available' : 'registered';
    log({ debug: 'Successfully connected (transport: stdio) in 50ms' });
    if (!channelUnmentioned) log({ debug: `Channel notifications ${result}` });
    if (readJson(FAILURE_CACHE)) writeFileSync(FAILURE_CACHE, '{}');
  }

  function noteFailure() {
    log({ error: 'Connection failed (CONNECTION_CLOSED): Connection closed', event: 'dial_failed' });
    writeFileSync(FAILURE_CACHE, JSON.stringify({ [SERVER_NAME]: { timestamp: Date.now(), id: 'stand-in' } }));
  }

  async function connect() {
    disconnect(current);
    log({ debug: 'Starting connection with timeout of 30000ms', event: 'dial_start' });
    // To sh, `run` is a script in the plugin's folder, which gives the wrapper bun's exact command line.
    const args = ['run', '--cwd', root, '--shell=bun', '--silent', 'start'];
    const wrapper = spawn('/bin/sh', args, { argv0: 'bun', cwd: root, env });
    current = wrapper;
    const logStderr = (text) => log({ error: `Server stderr: ${text}`, event: 'server_stderr' });
    wrapper.stderr.on('data', logStderr);
    const isUp = await new Promise((resolve) => {
      wrapper.on('exit', () => {
        disconnect(wrapper);
        resolve(false);
      });
      createInterface(wrapper.stdout).on('line', (line) => {
        const { params } = JSON.parse(line);
        if (params) record('message', { text: params.content });
        else resolve(true);
      });
    });
    wrapper.stderr.off('data', logStderr).resume();
    if (isUp) noteSuccess();
    else if (wrapper === current) noteFailure();
    record('connect', { isUp });
    return isUp;
  }

  return { connect, close: () => disconnect(current) };
}
