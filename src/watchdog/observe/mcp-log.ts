import { fstatSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { MINUTE } from '../../system/duration.ts';
import { attemptJson, listFolder, parseJson, readText, withFile } from '../../system/files.ts';
import { lenient } from '../../system/lenient.ts';
import { linesBackwards } from '../../system/tail.ts';
import { clip } from '../../telegram/text.ts';

const LogLine = z.object({ timestamp: z.string(), debug: z.string() });
const FailureCache = z.record(z.string(), lenient(z.object({ timestamp: z.number() })));
const FAILURE_CACHED_FOR = 15 * MINUTE;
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

export type ChannelState = { state: 'registered' } | { state: 'skipped'; reason: string };

/** What became of the channel at the latest connection. Undefined until the log says. */
export function readChannelState(file: string, claudeStartWall: number): ChannelState | undefined {
  return withFile(file, (fd): ChannelState | undefined => {
    const { size } = fstatSync(fd);
    for (const { text = '' } of linesBackwards(fd, Math.max(0, size - MOST_BYTES), size)) {
      const line = /Channel notifications|Starting connection/.test(text) ? parseJson(text, LogLine) : undefined;
      if (!line) continue;
      if (!(Date.parse(line.timestamp) >= claudeStartWall)) return undefined;
      if (/^Channel notifications (re-)?registered/.test(line.debug)) return { state: 'registered' };
      const reason = /^Channel notifications skipped:?(.*)/.exec(line.debug)?.[1];
      return reason === undefined ? undefined : { state: 'skipped', reason: clip(reason, 120) };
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
