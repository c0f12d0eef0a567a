import { statSync } from 'node:fs';
import type { Session } from '../../config/sessions.ts';
import { attempt } from '../../system/files.ts';
import { ancestorsOf, findAlive, isSame, type Process, readArgv } from '../../system/process.ts';
import { readRegistry } from '../../system/registry.ts';
import type { SessionMemory } from '../model/memory.ts';
import { type Candidate, realPath } from './candidates.ts';
import { type ClaudeProcess, claudeArguments, telegramChannel } from './claude-argv.ts';

/** claude, the plugin's wrapper, perhaps a shell, the poller. */
const LEVELS_TO_POLLER = 3;
const PASSING = /^(-p|--print|mcp|plugin|doctor)$/;

export const showsFlags = (claude: ClaudeProcess): boolean => telegramChannel(claude.args) !== undefined;

/** The claude that started this poller. None proves nothing: a healthy poller can be reparented to init. */
export function claudeAbove(child: Process, claudeDir: string): ClaudeProcess | undefined {
  for (const ancestor of ancestorsOf(child, LEVELS_TO_POLLER)) {
    const args = claudeArguments(readArgv(ancestor.pid), ancestor.comm);
    if (args || readRegistry(claudeDir, ancestor)) return { ...ancestor, args: args ?? [] };
  }
  return undefined;
}

/** Only one that has held the poller: any other was a guess by name, which is made afresh each time. */
export function rememberedClaude({ claude }: SessionMemory): ClaudeProcess | undefined {
  const alive = claude?.isProven ? findAlive(claude) : undefined;
  return alive && { ...alive, args: claudeArguments(readArgv(alive.pid), alive.comm) ?? [] };
}

export interface Clues {
  memory: SessionMemory;
  remembered?: ClaudeProcess;
  /** The claude that holds the poller. */
  holder?: ClaudeProcess;
  /** The holder was started by the latest restart, which may have left the old claude behind. */
  holderIsRestart: boolean;
  /** Those that no other session has a claim on. */
  candidates: Candidate[];
}

/** Whether the clues at hand settle it, with no search by name. */
export function isSettled({ remembered, holder }: Pick<Clues, 'remembered' | 'holder'>): boolean {
  return remembered !== undefined && (holder === undefined || isSame(remembered, holder));
}

/** The session's own claude. Throws when one that might be it cannot be examined. */
export function ownClaude(session: Session, clues: Clues): ClaudeProcess | undefined {
  const { memory, remembered, holder } = clues;
  const holderShowsFlags = holder !== undefined && showsFlags(holder);
  if (remembered && isSettled(clues)) return remembered;
  if (remembered && showsFlags(remembered) && !(holderShowsFlags && clues.holderIsRestart)) return remembered;

  const dir = realPath(session.dir);
  const uids = [process.getuid?.(), attempt(() => statSync(dir).uid)];
  const ours = clues.candidates.filter((candidate) => uids.includes(candidate.uid));
  const here = ours.filter((candidate) => candidate.dir === dir);
  const flagged = holderShowsFlags ? holder : here.find(showsFlags);
  if (flagged || remembered) return flagged ?? remembered;

  // Older CLIs overwrite their argv, leaving padding. Apart from that, a session that has once shown its flags always
  // does, and a claude without them is a bystander that started the plugin as every claude does.
  const isBare = ({ args }: ClaudeProcess): boolean => args.every((arg) => arg === '');
  const isPadded = (claude: ClaudeProcess): boolean => isBare(claude) && claude.args.length > 0;
  const mayHideFlags = !memory.claude?.showsFlags;
  if (holder && (isPadded(holder) || (mayHideFlags && !holder.args.some((arg) => PASSING.test(arg))))) return holder;
  const unflagged = mayHideFlags && here.find((each) => isPadded(each) || (isBare(each) && each.namesDir));
  if (unflagged) return unflagged;
  const hidden = ours.find((candidate) => candidate.dir === undefined && showsFlags(candidate));
  if (hidden) throw new Error(`may not read /proc/${hidden.pid}/environ, so cannot tell whose claude that is`);
  return undefined;
}
