import { MESSAGE_LIMIT } from '../../../telegram/text.ts';
import type { Notice } from '../../model/notice.ts';

const SEPARATOR = '\n\n';
/** A notice's text in the bot's words may be the longer one. */
const lengthOf = ({ text, botText = '' }: Notice): number => Math.max(text.length, botText.length);

export const joinTexts = (notices: Notice[]): string => notices.map(({ text }) => text).join(SEPARATOR);

/** A dialog's message is edited later, and a reply quotes one message, so neither can share. */
const standsAlone = ({ cures, replyTo }: Notice): boolean => Boolean(replyTo || cures?.includes('dialog'));

function fill(notices: Notice[]): Notice[][] {
  const messages: Notice[][] = [];
  let room = 0;
  for (const notice of notices) {
    if (standsAlone(notice) || lengthOf(notice) > room) {
      messages.push([]);
      room = standsAlone(notice) ? 0 : MESSAGE_LIMIT;
    }
    messages.at(-1)?.push(notice);
    room -= lengthOf(notice) + SEPARATOR.length;
  }
  return messages;
}

/**
 * One chat's notices as few messages, with bad news first. A recovery that its session has since overtaken goes in an
 * earlier message, so that the last word on each session is its newest.
 */
export function pack(notices: Notice[]): Notice[][] {
  const newestBad = new Map(notices.filter(({ kind }) => kind !== 'recovery').map(({ subject, id }) => [subject, id]));
  const good = notices.filter(({ kind }) => kind === 'recovery');
  const overtaken = good.filter(({ subject, id }) => id < (newestBad.get(subject) ?? 0));
  const bad = notices.filter(({ kind }) => kind !== 'recovery');
  return [...fill(overtaken), ...fill([...bad, ...good.filter((notice) => !overtaken.includes(notice))])];
}
