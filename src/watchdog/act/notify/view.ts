import type { InlineKeyboardButton } from '@grammyjs/types';
import { redact } from '../../../system/errors.ts';
import type { Params } from '../../../telegram/client.ts';
import { clip, MESSAGE_LIMIT, splitText } from '../../../telegram/text.ts';
import type { Dialog } from '../../../terminal/read.ts';
import { dialogText, leftOut, optionLabel, withTypingHint } from './lexicon.ts';
import { button } from './press.ts';

/** One message with its buttons. */
export type View = Pick<Params<'sendMessage'>, 'text' | 'entities'> & {
  reply_markup?: { inline_keyboard: InlineKeyboardButton[][] };
};

/** Leaves room for the line that later says what was chosen. */
const LONGEST_VIEW = MESSAGE_LIMIT - 300;
const LONGEST_HEADING = 1500;
/** Telegram would refuse the whole message over a keyboard that is too large. */
export const MOST_ROWS = 20;

/** Keeps both ends, since a dialog names its subject first and its options last. */
function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = Math.floor((limit - 60) / 2);
  const [head, tail] = [text.slice(0, kept), text.slice(-kept)];
  return `${head.replace(/\p{Surrogate}$/u, '')}\n${leftOut(text.length - 2 * kept)}\n${tail.replace(/^\p{Surrogate}/u, '')}`;
}

/** `quoted` comes from a terminal. As a code block it is never read as markup, a link or a command. */
export function quotingView(heading: string, quoted: string, rows: InlineKeyboardButton[][]): View {
  const lead = `${splitText(redact(heading), LONGEST_HEADING)[0]}\n\n`;
  const block = shorten(redact(quoted).trim(), LONGEST_VIEW - lead.length);
  return {
    text: (lead + block).trimEnd(),
    entities: block ? [{ type: 'pre', offset: lead.length, length: block.length }] : undefined,
    reply_markup: { inline_keyboard: rows },
  };
}

export function optionRows(session: string, { id, options }: Dialog): InlineKeyboardButton[][] {
  return options
    .slice(0, MOST_ROWS)
    .map((option, index) => [button(clip(redact(optionLabel(option)), 60), session, 'choose', id, index)]);
}

/** What a dialog asks, with a button for each option above `moreRows`. */
export function dialogView(heading: string, session: string, dialog: Dialog, moreRows: InlineKeyboardButton[][]): View {
  return quotingView(withTypingHint(heading, session, dialog), dialogText(dialog), [
    ...optionRows(session, dialog),
    ...moreRows,
  ]);
}
