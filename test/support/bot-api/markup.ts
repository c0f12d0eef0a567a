import { badRequest, type Refusal } from './protocol.ts';

const HTML_TAGS = 'a b strong i em u ins s strike del code pre blockquote tg-spoiler tg-emoji tg-time span'.split(' ');
const HTML_NAMES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"' };

const unparsable = (detail: string): Refusal => badRequest(`can't parse entities: ${detail}`);
const byteOffset = (text: string, index: number): string => `byte offset ${Buffer.byteLength(text.slice(0, index))}`;
const unclosedEntity = (text: string, index: number): Refusal =>
  unparsable(`Can't find end of the entity starting at ${byteOffset(text, index)}`);

function stripHtml(text: string): string {
  const open: string[] = [];
  const stripped = text.replace(/<(\/?)([^\s>]*)[^>]*(>?)/g, (_tag, slash, rawName, end, index) => {
    const name = rawName.toLowerCase();
    const at = byteOffset(text, index);
    if (slash) {
      const expected = open.pop();
      if (!expected) throw unparsable(`Unexpected end tag at ${at}`);
      if (expected !== name)
        throw unparsable(`Unmatched end tag at ${at}, expected "</${expected}>", found "</${name}>"`);
      return '';
    }
    if (!HTML_TAGS.includes(name)) throw unparsable(`Unsupported start tag "${name}" at ${at}`);
    if (!end) throw unparsable(`Unclosed start tag at ${at}`);
    open.push(name);
    return '';
  });
  if (open.length > 0) throw unparsable(`Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  return stripped.replace(
    /&(?:(lt|gt|amp|quot)|#(\d+|x[\da-f]+));/g,
    (_entity, name, code) => HTML_NAMES[name] ?? String.fromCodePoint(Number(`0${code}`)),
  );
}

function stripMarkdown(text: string): string {
  const token = /\\([_*`[])|(```|[_*`])(.*?)\2|\[([^\]]*)\](?:\([^)]*\))?|[_*`[]/gs;
  return text.replace(token, (_token, escaped, _mark, inner, label, index) => {
    const shown = escaped ?? inner ?? label;
    if (shown === undefined) throw unclosedEntity(text, index);
    return shown;
  });
}

function stripMarkdownV2(text: string): string {
  const token = /\\(.)|(```|`)((?:\\.|[^\\])*?)\2|(__|\|\||[_*~[])|(\](?:\((?:\\.|[^)\\])*\))?)|^>|[`()>#+=|{}.!-]/gms;
  const open: { mark: string; index: number }[] = [];
  const stripped = text.replace(token, (found, escaped, _fence, code, mark, linkEnd, index) => {
    if (escaped !== undefined) return escaped;
    if (code !== undefined) return code.replace(/\\(.)/gs, '$1');
    const innermost = open.at(-1)?.mark;
    if (linkEnd ? innermost === '[' : mark && mark !== '[' && mark === innermost) open.pop();
    else if (mark) open.push({ mark, index });
    else if (found === '`') throw unclosedEntity(text, index);
    else if (found !== '>' || (index > 0 && text[index - 1] !== '\n')) {
      throw unparsable(`Character '${found[0]}' is reserved and must be escaped with the preceding '\\'`);
    }
    return '';
  });
  if (open[0]) throw unclosedEntity(text, open[0].index);
  return stripped;
}

const PARSERS: Record<string, (text: string) => string> = {
  '': (text) => text,
  html: stripHtml,
  markdown: stripMarkdown,
  markdownv2: stripMarkdownV2,
};

/** The text as a reader sees it. Entities are checked and dropped. */
export function visibleText(raw: unknown, parseMode: unknown): string {
  const text = String(raw ?? '');
  if (text === '') throw badRequest('message text is empty');
  if (Buffer.byteLength(text) > 32_768) throw badRequest('text is too long');
  const parse = PARSERS[String(parseMode ?? '').toLowerCase()];
  if (!parse) throw badRequest('unsupported parse_mode');
  return parse(text).trim();
}
