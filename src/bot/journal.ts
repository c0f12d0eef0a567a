import * as z from 'zod/mini';
import { parseJson } from '../system/files.ts';
import { run } from '../system/run.ts';

export interface JournalEntry {
  wall: number;
  text: string;
  /** The bot wrote it, and not a tick. */
  isFromBot: boolean;
}

const Line = z.object({
  __REALTIME_TIMESTAMP: z.string(),
  MESSAGE: z.string(),
  _CMDLINE: z.optional(z.string()),
});

/**
 * This user's lines of the last week under the watchdog's tag, oldest first. Empty where there is no journal to read.
 * The tag finds the lines of user and system units alike, and some that a unit's name would miss.
 */
export async function readJournal(): Promise<JournalEntry[]> {
  const filter = ['--identifier=mcp-watchdog', `_UID=${process.getuid?.()}`, '--since=-7d'];
  const format = ['--quiet', '--reverse', '--lines=1000', '--output=json', '--output-fields=MESSAGE,_CMDLINE'];
  const { stdout } = await run('journalctl', [...filter, ...format]);
  return stdout
    .split('\n')
    .flatMap((line) => parseJson(line, Line) ?? [])
    .map((line) => ({
      wall: Number(line.__REALTIME_TIMESTAMP) / 1000,
      text: line.MESSAGE,
      isFromBot: line._CMDLINE?.endsWith(' bot') ?? false,
    }))
    .reverse();
}
