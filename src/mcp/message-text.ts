import type { Chat, Message, MessageOrigin, User } from '@grammyjs/types';
import { attempt } from '../system/files.ts';
import { marker } from './lexicon.ts';

/** Fields that carry no content. Any other field with no marker is shown by its name, so that new kinds of message show up. */
const ENVELOPE =
  /^(message_\w*id|from|chat|date|edit_date|sender_\w+|is_\w+|has_\w+|reply_\w+|forward_\w+|author_signature|via_bot|media_group_id)$/;

const RICH_TEXT = new Set(['text', 'label', 'summary', 'caption', 'credit', 'expression', 'alternative_text', 'url']);
const RICH_BLOCKS = new Set(['blocks', 'items', 'cells']);

export function nameOf(who: Chat | User): string {
  const { title, first_name, last_name, username } = who as Partial<User> & { title?: string };
  return title || [first_name, last_name].filter(Boolean).join(' ') || username || marker.noName;
}

function originName(origin: MessageOrigin): string {
  if (origin.type === 'user') return nameOf(origin.sender_user);
  if (origin.type === 'chat') return nameOf(origin.sender_chat);
  return origin.type === 'channel' ? nameOf(origin.chat) : origin.sender_user_name;
}

function markerOf(message: Message): string | undefined {
  const { document, sticker, audio, contact, venue, location, poll, dice, checklist } = message;
  // An animation also comes as a document, and a venue as a location.
  const plain = (['photo', 'animation', 'video', 'voice', 'video_note'] as const).find((kind) => message[kind]);
  if (plain) return marker.of(plain);
  if (document) return marker.of('document', document.file_name);
  if (sticker) return marker.of('sticker', sticker.emoji);
  if (audio) return marker.of('audio', audio.performer, audio.title ?? audio.file_name);
  if (contact) return marker.of('contact', contact.first_name, contact.last_name, contact.phone_number);
  if (venue) return marker.of('venue', venue.title, venue.address);
  if (location) return marker.of('location', location.latitude, location.longitude);
  if (poll) return marker.of('poll', poll.question, ...(poll.options ?? []).map((option) => option.text));
  if (checklist) return marker.of('checklist', checklist.title, ...(checklist.tasks ?? []).map((task) => task.text));
  if (dice) return marker.of('dice', dice.emoji, dice.value);
  if (message.new_chat_members) return marker.of('joined', ...message.new_chat_members.map(nameOf));
  if (message.left_chat_member) return marker.of('left', nameOf(message.left_chat_member));
  if (message.new_chat_title) return marker.of('new_chat_title', message.new_chat_title);
  if (message.migrate_to_chat_id) return marker.movedTo(message.migrate_to_chat_id);
  if (message.migrate_from_chat_id) return marker.movedFrom(message.migrate_from_chat_id);
  if (message.text !== undefined || message.rich_message) return undefined;
  return marker.of(Object.entries(message).find(([key, value]) => value && !ENVELOPE.test(key))?.[0] ?? 'message');
}

/** The words of a rich message, a line for each block. */
function flatten(node: unknown, separator = '\n'): string {
  if (typeof node === 'string') return node;
  if (typeof node !== 'object' || node === null) return '';
  const parts = Array.isArray(node)
    ? node.map((child) => flatten(child, separator))
    : Object.entries(node).map(([key, child]) => {
        if (RICH_TEXT.has(key)) return flatten(child, '');
        return RICH_BLOCKS.has(key) ? flatten(child) : '';
      });
  return parts.filter(Boolean).join(Array.isArray(node) ? separator : ' ');
}

function describe(message: Message): string {
  const forwarded = message.forward_origin && marker.forwarded(originName(message.forward_origin));
  const words = message.text ?? message.caption ?? flatten(message.rich_message);
  const links = (message.entities ?? message.caption_entities ?? []).map(
    (entity) => entity.type === 'text_link' && marker.of('link', entity.url),
  );
  return [forwarded, markerOf(message), words, ...links].filter(Boolean).join(' ');
}

/**
 * What was said, with a short marker for whatever is not text. Never throws: a message in a shape that this release does
 * not know would come again in every batch, and block all later ones.
 */
export function textOf(message: Message): string {
  return attempt(() => describe(message)) ?? [marker.of('message'), message.text ?? message.caption].join(' ').trim();
}
