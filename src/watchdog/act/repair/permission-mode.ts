import { fstatSync } from 'node:fs';
import * as z from 'zod/mini';
import { attempt, parseJson, withFile } from '../../../system/files.ts';
import { lenient } from '../../../system/lenient.ts';
import { linesBackwards } from '../../../system/tail.ts';
import type { Launch } from '../../model/launch.ts';
import { groupFlags } from '../../observe/claude-argv.ts';

const BYPASS = 'bypassPermissions';
const SKIP = '--dangerously-skip-permissions';
const ALLOW_SKIP = '--allow-dangerously-skip-permissions';
const Line = z.object({
  timestamp: lenient(z.string()),
  permissionMode: lenient(z.string()),
  isSidechain: lenient(z.boolean()),
});

/** As the line under the input box names them. */
const MODES_ON_SCREEN: Record<string, string> = {
  'bypass permissions': BYPASS,
  'accept edits': 'acceptEdits',
  'auto mode': 'auto',
  'plan mode': 'plan',
  'manual mode': 'default',
};

/** The last mode that this run of claude recorded, which it does at each prompt. */
function modeInTranscript({ transcript, startWall = 0 }: Launch): string | undefined {
  const search = (fd: number): string | undefined => {
    let mode: string | undefined;
    for (const { text } of linesBackwards(fd, 0, fstatSync(fd).size)) {
      const line = parseJson(text, Line);
      if (!line || line.isSidechain) continue;
      mode ??= line.permissionMode;
      // A line that records a mode may have no time, and then the line before it says whose run it was.
      if (line.timestamp && Date.parse(line.timestamp) < startWall) return undefined;
      if (line.timestamp && mode) return mode;
    }
    return mode;
  };
  return transcript ? attempt(() => withFile(transcript, search)) : undefined;
}

/** A switch since the last prompt shows only here. A conversation can quote such a line, but not below the input box. */
function modeOnScreen(screen: string): string | undefined {
  const belowInput =
    screen
      .split(/^\s*\u2500{4}.*$/m)
      .slice(2)
      .at(-1) ?? '';
  const [, name = ''] = /^\s*[\u23f5\u23f8]+ ([a-z ]+?) on\b/m.exec(belowInput) ?? [];
  return MODES_ON_SCREEN[name];
}

/** The launch's flags, changed to start in the permission mode that the session was last in. */
export function flagsForLastMode(launch: Launch, screen = ''): string[] {
  const shown = modeOnScreen(screen);
  // A crashed claude's pane may show an earlier claude's screen, so that alone never switches permissions off.
  const mode = shown && shown !== BYPASS ? shown : modeInTranscript(launch);
  const skips = launch.flags.includes(SKIP);
  if (!mode || launch.flags.length === 0 || (skips && (shown ?? mode) === BYPASS)) return launch.flags;
  const others = groupFlags(launch.flags).filter(([flag = '']) => !/^--permission-mode(=|$)/.test(flag));
  return [...others.flatMap((group) => (group[0] === SKIP ? ALLOW_SKIP : group)), '--permission-mode', mode];
}
