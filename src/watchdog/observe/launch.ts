import { isSame } from '../../system/process.ts';
import type { RegistryEntry } from '../../system/registry.ts';
import type { Launch } from '../model/launch.ts';
import type { Claude } from '../model/processes.ts';
import { type ClaudeProcess, flagsToRepeat } from './claude-argv.ts';

export interface Running {
  process: ClaudeProcess;
  claude: Claude;
  env: NodeJS.ProcessEnv;
  cwd?: string;
  registry?: RegistryEntry;
}

/** A fact that cannot be read now, as while claude exits, stays as it was last known. */
export async function updateLaunch(
  last: Launch | undefined,
  { process, claude, env, cwd, registry }: Running,
): Promise<Launch> {
  const isKnown = last && isSame(claude, last.claude);
  const start = isKnown ? last : (await import('./new-launch.ts')).describeStart(process, env, last);
  return {
    ...start,
    server: claude.server,
    // --continue stands in for the conversation only until that is known.
    flags: claude.conversationId ? flagsToRepeat(start.flags) : start.flags,
    hasWorker: start.hasWorker || claude.worker !== undefined,
    cwd: registry?.cwd ?? start.cwd ?? cwd ?? last?.cwd,
    startWall: start.startWall ?? claude.startWall,
    ...(claude.conversationId &&
      !(start.hasWorker && !claude.worker) && { conversation: claude.conversationId, transcript: claude.transcript }),
    tmuxSession: /^(.+):@/.exec(registry?.tmux ?? '')?.[1] ?? start.tmuxSession,
  };
}
