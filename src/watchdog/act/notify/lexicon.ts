import { joined, plural } from '../../../system/words.ts';
import { clip } from '../../../telegram/text.ts';
import type { Dialog } from '../../../terminal/read.ts';

const LABELS = {
  restart: 'Restart',
  start: 'Start',
  pause: 'Pause',
  login: 'Log in',
  compact: 'Compact',
  clear: 'Clear',
  continue: 'Carry on',
  screen: 'Screen',
  refresh: 'Refresh',
  escape: 'Esc',
};
export type LabelledAction = keyof typeof LABELS;

/** `session` is given where one message is about several. */
export function buttonLabel(action: LabelledAction, session?: string): string {
  return joined(' ', [LABELS[action], session && clip(session, 24), action === 'pause' && '1 h']);
}

export function optionLabel({ label, isChecked }: Dialog['options'][number]): string {
  return isChecked === undefined ? label : `${isChecked ? '☑' : '☐'} ${label}`;
}

/** The options are listed too, because a phone cuts a long button short. */
export function dialogText({ question, options }: Dialog): string {
  const lines = options.map((option) => joined('\n  ', [`• ${optionLabel(option)}`, option.detail]));
  return joined('\n\n', [question, lines.join('\n')]);
}

/** Adds how to fill in the dialog's text field, where it has one. */
export function withTypingHint(heading: string, session: string, dialog: Dialog | undefined): string {
  const hasTextField = dialog?.options.some(({ isTextField }) => isTextField);
  return joined('\n', [heading, hasTextField && `To answer in words: /type ${session} <text>`]);
}

export const leftOut = (count: number): string => `[${plural(count, 'character')} left out]`;
export const cannotShowDialog = (reason: string): string => `It cannot be answered from here, because ${reason}.`;

export const NOBODY_TO_TELL =
  'nobody to tell: chat_id is not set, and access.json is missing, is not valid JSON or allows no one';
