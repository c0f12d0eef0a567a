import type { Session } from '../../config/sessions.ts';
import type { Clock } from '../../system/clock.ts';
import { attempt } from '../../system/files.ts';
import { isSame, type Process, readArgv, readEnviron } from '../../system/process.ts';
import type { Launch } from '../model/launch.ts';
import type { SessionMemory } from '../model/memory.ts';
import { readLaunch } from '../store/launches.ts';
import { claudeAbove, findClaudeAlive } from './claude.ts';
import type { ClaudeProcess } from './claude-argv.ts';
import { findPoller, isPollerArgv, type PollerLookup } from './poller.ts';

/** What bot.pid and memory lead to, before any search by name. */
export interface SessionProcesses extends PollerLookup {
  session: Session;
  memory: SessionMemory;
  launch?: Launch;
  remembered?: ClaudeProcess;
  /** The claude that holds the poller, itself or through its worker. */
  holder?: ClaudeProcess;
  worker?: Process;
}

export function findProcesses(session: Session, memory: SessionMemory, clock: Clock): SessionProcesses {
  const lookup = findPoller(session.dir, memory.poller, clock);
  if (!session.hasClaude) return { ...lookup, session, memory };
  const { poller, absence } = lookup;
  const holder = poller && claudeAbove(poller, session.settings.claude_config_dir);
  const remembered = memory.claude?.isProven && absence?.why !== 'copied' ? findClaudeAlive(memory.claude) : undefined;
  const found = { ...lookup, session, memory, holder, remembered, launch: readLaunch(session) };
  if (!poller || holder || isSame(poller, memory.poller)) return found;
  // A pid that was written in a container is some other program here.
  const isPlugin = isPollerArgv(readArgv(poller.pid)) || attempt(() => readEnviron(poller.pid).CLAUDECODE);
  return isPlugin ? found : { ...found, poller: undefined, absence: { why: 'recycled', pid: poller.pid } };
}

/** Two folders name one poller when one is a link to the other, or a copy. It stays with the one that had it first. */
export function dropSharedPollers(all: SessionProcesses[]): SessionProcesses[] {
  return all.map((own) => {
    const sharing = all.filter(({ poller }) => isSame(poller, own.poller));
    // A poller that is exiting has already removed the bot.pid of the folder that had it.
    const first = [...sharing, ...all].find(({ memory }) => isSame(own.poller, memory.poller)) ?? sharing[0] ?? own;
    const { session, memory } = own;
    return first === own ? own : { session, memory, absence: { why: 'copied', from: first.session.dir } };
  });
}
