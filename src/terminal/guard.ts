import { SECOND } from '../system/duration.ts';
import { waitForLock } from '../system/lock.ts';
import { findAlive, isStopped } from '../system/process.ts';
import type { Failure } from '../system/result.ts';
import { outsideTmuxMode } from './keys.ts';
import { REASONS } from './lexicon.ts';
import { type ClaudeId, readScreen, registryOf, type Screen } from './read.ts';

export interface Refusal extends Failure {
  /**
   * `in-use`: a person or a dialog has the keyboard, or tmux is slow, which passes.
   * `stale`: the dialog that was meant is gone.
   * `impossible`: trying again would not help.
   */
  kind: 'in-use' | 'impossible' | 'stale';
}

/** The screen after the keys, or why they were not sent or not taken. */
export type Typed = ({ ok: true } & Screen) | Refusal;

const LOCK_WAIT = 6 * SECOND;

export const refusal = (kind: Refusal['kind'], reason: string): Refusal => ({ ok: false, kind, reason });

/** The screen, if keys sent now would reach this claude and disturb nobody. It only looks. */
export async function checkKeyboard(claude: ClaudeId): Promise<Typed> {
  const screen = await readScreen(claude);
  if (!screen.ok) return refusal(screen.timedOut ? 'in-use' : 'impossible', screen.reason);
  if (screen.isAttended) return refusal('in-use', REASONS.attended);
  const now = findAlive(claude);
  if (!now || isStopped(now) || now.foregroundGroup !== now.group) return refusal('impossible', REASONS.notForeground);
  return screen.pane.isInputOff ? refusal('impossible', REASONS.inputOff) : screen;
}

/** The screen, if a line could be entered at the prompt now, or after leaving another view. It only looks. */
export function checkPrompt(claude: ClaudeId, screen: Screen): Typed {
  if (screen.dialog || registryOf(claude)?.status === 'waiting') return refusal('in-use', REASONS.dialog);
  if (screen.view === 'unknown') return refusal('impossible', REASONS.noInputLine);
  return screen.input ? refusal('impossible', REASONS.draft) : { ok: true, ...screen };
}

/** Runs `type` once the keyboard is free, and keeps every other process of ours from typing in that pane meanwhile. */
export async function withKeyboard(claude: ClaudeId, type: (screen: Screen) => Promise<Typed>): Promise<Typed> {
  const unlock = await waitForLock('/', `keyboard-${claude.pid}-${claude.start}`, LOCK_WAIT);
  if (!unlock) return refusal('in-use', REASONS.locked);
  try {
    const screen = await checkKeyboard(claude);
    return screen.ok ? await outsideTmuxMode(screen.pane, () => type(screen)) : screen;
  } finally {
    unlock();
  }
}
