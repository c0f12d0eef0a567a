import { fstatSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { attemptJson, listFolder, parseJson, readText, withFile } from '../../system/files.ts';
import { lenient } from '../../system/lenient.ts';
import { linesBackwards } from '../../system/tail.ts';
import { clip } from '../../telegram/text.ts';

const LogLine = z.object({ timestamp: z.string(), debug: z.string() });
const FailureCache = z.record(z.string(), lenient(z.object({ timestamp: z.number() })));
const FAILURE_CACHED_FOR = 15 * MINUTE;
/** Claude Code gives a server this long to connect, and registers the channel right after. */
const CONNECTION_TIMEOUT = 30 * SECOND;
const MOST_BYTES = 256 * 1024;
const MOST_FILES = 20;

/** Each claude in a project folder has a file of its own there, told apart by the conversation ids inside. */
export function findMcpLog(folder: string, conversationIds: string[], claudeStartWall: number): string | undefined {
  const isRecent = (file: string): boolean => statSync(file).mtimeMs >= claudeStartWall;
  const files = listFolder(folder)
    .sort()
    .map((name) => join(folder, name));
  return files
    .filter(isRecent)
    .slice(0, MOST_FILES)
    .findLast((file) => {
      const text = statSync(file).size < MOST_BYTES * 4 ? (readText(file) ?? '') : '';
      return conversationIds.some((id) => text.includes(id));
    });
}

/** `pending`: the channel was registered before, and the latest connection has yet to register it again. */
export type ChannelState = { state: 'registered' | 'pending' } | { state: 'skipped'; reason: string };

/** The log's lines about connections since `fromWall`, newest first. */
function* connectionLines(fd: number, fromWall: number): Generator<{ debug: string; wall: number }> {
  const { size } = fstatSync(fd);
  for (const { text = '' } of linesBackwards(fd, Math.max(0, size - MOST_BYTES), size)) {
    const line = /Channel notifications|Starting connection/.test(text) ? parseJson(text, LogLine) : undefined;
    const wall = Date.parse(line?.timestamp ?? '');
    if (wall < fromWall) return;
    if (line) yield { debug: line.debug, wall };
  }
}

/** What became of the channel at the latest connection. Undefined when the log does not say. */
export function readChannelState(file: string, fromWall: number): ChannelState | undefined {
  return withFile(file, (fd): ChannelState | undefined => {
    let reconnectedWall: number | undefined;
    for (const { debug, wall } of connectionLines(fd, fromWall)) {
      const reason = /^Channel notifications skipped:?(.*)/.exec(debug)?.[1];
      if (reason !== undefined) return reconnectedWall ? undefined : { state: 'skipped', reason: clip(reason, 120) };
      if (/^Channel notifications (re-)?registered/.test(debug)) {
        if (!reconnectedWall) return { state: 'registered' };
        return Date.now() - reconnectedWall < CONNECTION_TIMEOUT
          ? { state: 'pending' }
          : { state: 'skipped', reason: '' };
      }
      if (debug.startsWith('Starting connection')) reconnectedWall ??= wall;
    }
    return undefined;
  });
}

/** One failed start of the plugin keeps every claude of this user from trying again until this wall time. */
export function failureCachedUntil(claudeDir: string, server: string, wall: number): number | undefined {
  const cache = attemptJson(join(claudeDir, 'mcp-needs-auth-cache.json'), FailureCache);
  const until = (cache?.[server]?.timestamp ?? 0) + FAILURE_CACHED_FOR;
  return until > wall && until <= wall + FAILURE_CACHED_FOR ? until : undefined;
}
