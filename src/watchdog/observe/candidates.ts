import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { channelDirOf } from '../../config/channel.ts';
import { attempt, parseJson, readText } from '../../system/files.ts';
import { readEnviron, readLink, readUid } from '../../system/process.ts';
import type { Found } from '../../system/process-search.ts';
import { type ClaudeProcess, claudeArguments } from './claude-argv.ts';

/** A claude found by name, with what its environment says of it. */
export interface Candidate extends ClaudeProcess {
  uid: number;
  /** Undefined when its environment may not be read. */
  dir?: string;
  namesDir: boolean;
}

const DirInSettings = z.object({ env: z.object({ TELEGRAM_STATE_DIR: z.string() }) });

export const realPath = (path: string): string => attempt(() => realpathSync.native(path)) ?? path;

/** A settings file's `env` reaches the poller, but does not show in claude's own environment. */
function dirInSettings(pid: number, args: string[]): string | undefined {
  const cwd = attempt(() => readLink(pid, 'cwd')) ?? '/';
  const given = args.includes('--settings') ? args[args.indexOf('--settings') + 1] : undefined;
  return [given ?? '{}', '.claude/settings.local.json', '.claude/settings.json']
    .map((source) => (source.startsWith('{') ? source : attempt(() => readText(resolve(cwd, source)))))
    .map((text) => parseJson(text, DirInSettings)?.env.TELEGRAM_STATE_DIR)
    .find(Boolean);
}

export function toCandidates(found: Found[]): Candidate[] {
  const claudes = found.flatMap(({ argv, ...process }) => {
    const args = claudeArguments(argv, process.comm);
    if (!args) return [];
    const env = attempt(() => readEnviron(process.pid));
    const TELEGRAM_STATE_DIR = dirInSettings(process.pid, args) ?? env?.TELEGRAM_STATE_DIR;
    const dir = env && realPath(channelDirOf({ ...env, TELEGRAM_STATE_DIR }));
    return { ...process, args, uid: readUid(process.pid), dir, namesDir: Boolean(TELEGRAM_STATE_DIR) };
  });
  // A wrapper script named claude passes its arguments on to the real one.
  const byPid = new Map(claudes.map((claude) => [claude.pid, claude]));
  const wrappers = claudes.flatMap(({ ppid, args }) => {
    const parentArgs = byPid.get(ppid)?.args;
    return parentArgs?.every((arg) => args.includes(arg)) ? ppid : [];
  });
  return claudes.filter(({ pid }) => !wrappers.includes(pid));
}
