import { fstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { attempt, parseJson, withFile } from '../../system/files.ts';
import type { ProcessId } from '../../system/process.ts';
import { readRegistry } from '../../system/registry.ts';
import { linesBackwards } from '../../system/tail.ts';
import { isAttendedInFront } from '../../terminal/pane.ts';
import type { Launch } from '../model/launch.ts';
import type { Exit } from '../model/processes.ts';

const HistoryLine = z.object({ display: z.string(), timestamp: z.number(), sessionId: z.string() });
const QUIT = /^(\/?(exit|quit)|:w?q!?)$/;
/** The history is shared by all claudes of an account, and ours wrote its last line moments ago. */
const HISTORY_TAIL = 256 * 1024;

/** Whether the last thing typed in this run of the conversation was a command to quit. */
function wasToldToQuit(configDir: string, { conversation, startWall = 0 }: Launch): boolean | undefined {
  return withFile(join(configDir, 'history.jsonl'), (fd) => {
    const { size } = fstatSync(fd);
    for (const { text } of linesBackwards(fd, Math.max(0, size - HISTORY_TAIL), size)) {
      const line = parseJson(text, HistoryLine);
      if (line && line.sessionId === conversation) return line.timestamp >= startWall && QUIT.test(line.display.trim());
    }
    return false;
  });
}

/** How this claude ended, or is ending. Only a crash leaves the registry file behind. */
export async function findExit(claude: ProcessId, configDir: string, launch: Launch): Promise<Exit['how']> {
  if (attempt(() => readRegistry(configDir, claude))) return 'crash';
  if (attempt(() => wasToldToQuit(configDir, launch))) return 'quit';
  // Ctrl-D and Ctrl-C leave no record, and differ from a signal only in that somebody was typing there.
  return launch.pane && (await isAttendedInFront(launch.pane)) ? 'quit' : 'orderly';
}

/** The registry file that a crash leaves behind names the conversation, even after a /clear that no look has seen. */
export function launchAfterCrash(launch: Launch, configDir: string): Launch {
  const { claude, transcript } = launch;
  const conversation = claude && attempt(() => readRegistry(configDir, claude))?.sessionId;
  if (!conversation || !transcript || launch.hasWorker) return launch;
  return { ...launch, conversation, transcript: join(dirname(transcript), `${conversation}.jsonl`) };
}
