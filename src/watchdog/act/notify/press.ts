import type { InlineKeyboardButton } from '@grammyjs/types';
import type { SessionMemory } from '../../model/memory.ts';
import type { Claude } from '../../model/processes.ts';

const ACTIONS = [
  'restart',
  'start',
  'pause',
  'login',
  'compact',
  'clear',
  'clear-confirmed',
  'keep',
  'continue',
  'screen',
  'refresh',
  'escape',
  'choose',
] as const;
export type ButtonAction = (typeof ACTIONS)[number];

/** What a button carries. It needs no record on our side, so it outlasts a restart of the bot. */
export interface Press {
  action: ButtonAction;
  /** What the button was made for: an incident, a dialog or a turn. It does nothing once that is over. */
  occasion: string;
  sessionKey: string;
  /** For `choose`: the option's position in its dialog. */
  option: number;
}

/** The occasion of a button that only shows something. */
export const ANY_TIME = '-';

/** A button holds 64 bytes, and a name may be longer. */
export function digest(text: string): string {
  // Loaded here, because a healthy tick has no use for it.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** Changes whenever claude is replaced, starts or ends a turn, or opens a dialog. */
export const turnOf = ({ pid, start, statusWall }: Claude): string => digest(`${pid} ${start} ${statusWall}`);

/** Changes once a stopped session has run again. */
export const lastRunOf = (memory: SessionMemory | undefined): string =>
  digest(`${memory?.claude?.pid} ${memory?.claude?.start}`);

export function button(
  text: string,
  session: string,
  action: ButtonAction,
  occasion: string,
  option?: number,
): InlineKeyboardButton {
  return { text, callback_data: ['1', action, occasion, digest(session), option ?? []].flat().join(':') };
}

export function parsePress(data: string): Press | undefined {
  const [version, name, occasion, sessionKey, option] = data.split(':');
  const action = version === '1' && ACTIONS.find((each) => each === name);
  return action && occasion && sessionKey ? { action, occasion, sessionKey, option: Number(option) } : undefined;
}
