import { appendFileSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const { HOME, CLAUDE_CONFIG_DIR, TELEGRAM_STATE_DIR, STAND_IN_DIR } = process.env;

export const claudeDir = CLAUDE_CONFIG_DIR ?? join(HOME, '.claude');
export const channelDir = TELEGRAM_STATE_DIR ?? join(claudeDir, 'channels', 'telegram');
const controlFile = (extension) => join(STAND_IN_DIR, `${basename(channelDir)}.${extension}`);

export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export const readJson = (path) => attempt(() => JSON.parse(readFileSync(path, 'utf8')));

/** What the test asked of this channel's stand-ins: StandInOptions in ../world/stand-ins.ts. */
export const readOptions = () => readJson(controlFile('json')) ?? {};

export function record(type, fields) {
  appendFileSync(controlFile('events'), `${JSON.stringify({ type, pid: process.pid, at: Date.now(), ...fields })}\n`);
}

/** A field of /proc/self/stat, numbered as in proc(5). */
export const statField = (position) => readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ')[position - 3];
