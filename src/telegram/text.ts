/** Telegram counts 4096 code points, so as many UTF-16 units always fit. */
export const MESSAGE_LIMIT = 4096;
/** For a preview, Telegram would fetch any address that a web page had talked Claude into writing. */
export const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

function cutPoint(text: string, limit: number): number {
  const window = text.slice(0, limit);
  for (const separator of ['\n\n', '\n', ' ']) {
    const at = window.lastIndexOf(separator);
    if (at > limit / 2) return at + separator.length;
  }
  return /[\uD800-\uDBFF]$/.test(window) ? limit - 1 : limit;
}

/** Cuts at a paragraph, line or word where it can, never inside a character. Blank parts, which Telegram refuses, go. */
export function splitText(text: string, limit: number = MESSAGE_LIMIT): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest.length > limit) {
    const at = cutPoint(rest, limit);
    parts.push(rest.slice(0, at));
    rest = rest.slice(at);
  }
  return [...parts, rest].filter((part) => part.trim() !== '');
}

/** One line of at most `limit` characters. */
export function clip(text: string, limit: number): string {
  const characters = [
    ...text
      .slice(0, limit * 4)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
  ];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join('')}…` : characters.join('');
}

/** Telegram refuses 1, a forum's General topic: messages get there by naming none. */
export function topicParams(topicId: number | undefined): { message_thread_id?: number } {
  return topicId === undefined || topicId === 1 ? {} : { message_thread_id: topicId };
}
