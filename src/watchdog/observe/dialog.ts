import { statSync } from 'node:fs';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';
import { readEnviron } from '../../system/process.ts';
import { isAttended, paneAddress } from '../../terminal/pane.ts';
import { type OpenDialog, USUAL_INPUT_WAIT } from '../model/conversation.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Claude } from '../model/processes.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { anchor } from './clock.ts';

/** With nobody at the keyboard. A second is left for sending the alert. */
const WAIT: Record<OpenDialog['kind'], number> = {
  'start-up': 4 * SECOND,
  question: 4 * SECOND,
  plan: 4 * SECOND,
  // The plugin sends a permission request to Telegram by itself.
  permission: 59 * SECOND,
  // Such as the menu that /model opens, which the owner has asked for.
  other: 59 * SECOND,
};
const START_TIME = 10 * SECOND;

function kindOf(
  { dialog, waitingFor = '', statusWall = 0, startWall }: Claude,
  offersPlan = false,
): OpenDialog['kind'] {
  if (dialog) return 'start-up';
  if (waitingFor === 'input needed') return 'question';
  if (/permission|approv/.test(waitingFor)) return offersPlan ? 'plan' : 'permission';
  return statusWall - startWall < START_TIME ? 'start-up' : 'other';
}

async function isSomeoneTyping({ pid, tty }: Claude, wall: number): Promise<boolean> {
  const pane = paneAddress(attempt(() => readEnviron(pid)) ?? {});
  if (pane) return isAttended(pane);
  // A terminal's access time is that of the last input read from it, and its change time that of its creation.
  const input = attempt(() => statSync(`/proc/${pid}/fd/0`));
  return Boolean(tty && input?.rdev === tty && input.atimeMs > input.ctimeMs && wall - input.atimeMs < MINUTE);
}

/** The dialog that claude waits at. Updates the session's memory in place. */
export async function followDialog(seen: Snapshot, memory: SessionMemory): Promise<OpenDialog | undefined> {
  const { claude, clock, session } = seen;
  const last = memory.waiting;
  // The start is worked out from the clock, and differs a little from look to look.
  const sinceStart = claude && last ? last.stamp - claude.startWall : -Infinity;
  if (last && claude?.status === undefined && sinceStart > SECOND) {
    // The registry cannot be read just now, so the dialog may still be open.
    return { kind: 'other', key: String(last.stamp), since: last.at, dueAt: Infinity };
  }
  // The registry's time stays the same through the steps of a dialog. Start-up dialogs count as the steps of one.
  const stamp = claude?.dialog ? claude.startWall : claude?.status === 'waiting' ? claude.statusWall : undefined;
  const waiting = claude?.dialog && Math.abs(sinceStart) <= SECOND ? last : anchor(last, stamp, clock);
  if (waiting !== last) Object.assign(memory, { waiting, attended: undefined });
  if (!claude || !waiting) return undefined;

  const kind = kindOf(claude, memory.conversation?.offersPlan);
  const since = waiting.at;
  const configured = session.settings.input_wait;
  const isUndecided = waiting !== last || clock.now - since <= WAIT[kind];
  if (configured === undefined && !memory.attended && isUndecided) {
    memory.attended = (await isSomeoneTyping(claude, clock.wall)) || undefined;
  }
  const wait = configured ?? (memory.attended ? USUAL_INPUT_WAIT : WAIT[kind]);
  return { kind, key: String(waiting.stamp), since, dueAt: since + wait };
}
