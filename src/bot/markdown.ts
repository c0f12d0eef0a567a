import { MESSAGE_LIMIT, splitText } from '../telegram/text.ts';

// Telegram's own Markdown is not the one that Claude writes, and silently eats the _ and * of addresses and names.

const FENCE = '```';
const TOKEN = new RegExp(
  [
    /^ *```[^`\n]*\n(?<block>[\s\S]*?)(?:^ *``` *$|(?![\s\S]))/,
    /`(?<code>[^`\n]+)`/,
    /\[(?<label>[^[\]\n]+)\]\((?<url>https?:\/\/(?:[^\s()]|\([^\s()]*\))+)\)/,
    /https?:\/\/[^\s<>"]+/,
    /^#{1,6} (?<heading>.+)/,
    /(?<![\w*])\*\*(?<bold>\S.*?)(?<!\s)\*\*(?![\w*])/,
    /(?<![\w*/])(?<mark>[*_])(?<italic>[^\s*_][^*_\n]*)(?<!\s)\k<mark>(?![\w*/]|\.\w)/,
    /[<>&"]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

const ENTITIES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&quot;' };
const escapeHtml = (text: string): string => text.replace(/[<>&"]/g, (character) => ENTITIES[character] ?? '');

/** Whatever is not plainly markup stays as it was written. */
export function markdownToHtml(markdown: string): string {
  return markdown.replace(TOKEN, (token, ...rest) => {
    const { block, code, label, url, heading, bold = heading, italic } = rest.at(-1);
    if (block !== undefined) return `<pre>${escapeHtml(block)}</pre>`;
    if (code) return `<code>${escapeHtml(code)}</code>`;
    if (url) return `<a href="${escapeHtml(url)}">${markdownToHtml(label)}</a>`;
    if (bold) return `<b>${markdownToHtml(bold)}</b>`;
    return italic ? `<i>${markdownToHtml(italic)}</i>` : escapeHtml(token);
  });
}

/** A code block that is cut in two is opened again in the next part. */
export function splitMarkdown(markdown: string): string[] {
  let isInBlock = false;
  return splitText(markdown, MESSAGE_LIMIT - FENCE.length - 1).map((text) => {
    const part = isInBlock ? `${FENCE}\n${text}` : text;
    isInBlock = (part.match(/^ *```[^`\n]*$/gm)?.length ?? 0) % 2 === 1;
    return part;
  });
}
