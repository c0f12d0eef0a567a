// SQLite's own tokenizers see a Chinese sentence as one word, or cannot find fewer than three characters. So text is
// cut into terms here, and the index only splits at spaces. A change to these rules needs a new schema version.

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]`;
const TOKEN = new RegExp(String.raw`(${UNSPACED}+)|((?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+)|[\p{P}\p{S}]`, 'gu');
const PUNCTUATION_AROUND = /^["'«“‘„([「『¿¡*]+|[.,!?;:"'»”’)\]」』。、*]+$/g;
const SHORTEST_PREFIX = 3;

/** Drops letter case, Latin and Greek accents, and what cannot be seen. */
function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/(?<=[a-zα-ωе])[\u0300-\u036f]+|\p{Default_Ignorable_Code_Point}/gu, '')
    .replaceAll('ς', 'σ')
    .replaceAll('’', "'")
    .normalize('NFC');
}

/** The index drops ASCII signs, and its queries read them as syntax. Their wide forms are plain, and `fold` leaves none. */
function widen(sign: string): string {
  return sign < '\x7f' ? String.fromCharCode(sign.charCodeAt(0) + 0xfee0) : sign;
}

/** 你好吗 gives 你 你好 好 好吗 吗: any part of a run is then a phrase, and its pairs make that quick to rule out. */
function charactersAndPairs(run: string): string {
  return [...run].map((each, at, all) => (at === 0 ? each : `${all[at - 1]}${each} ${each}`)).join(' ');
}

function cut(folded: string): { terms: string; lastWord?: string } {
  let terms = '';
  let lastWord: string | undefined;
  for (const [token, run, word] of folded.matchAll(TOKEN)) {
    terms += ` ${run ? charactersAndPairs(run) : (word ?? widen(token))}`;
    lastWord = word;
  }
  return { terms, lastWord };
}

/** No text gives this term, since a sign is always a term by itself. */
const chatTerm = (chatId: number): string => `＃${String(chatId).replace('-', '－')}`;

export function termsOf(text: string, chatId: number): string {
  return chatTerm(chatId) + cut(fold(text)).terms;
}

/** An FTS5 query for messages that hold every word of `query`; undefined when it has none. */
export function matchFor(query: string, chatIds: number[] = []): string | undefined {
  const typed = fold(query).split(/\s+/);
  const bare = typed.map((word) => word.replace(PUNCTUATION_AROUND, ''));
  const phrases = [...new Set(bare.some(Boolean) ? bare : typed)]
    .map(cut)
    .filter(({ terms }) => terms !== '')
    .map(({ terms, lastWord = '' }) => {
      const isPrefix = lastWord.length >= SHORTEST_PREFIX && /\p{L}/u.test(lastWord);
      return `"${terms}"${isPrefix ? '*' : ''}`;
    });
  if (phrases.length === 0) return undefined;
  const chats = chatIds.map((id) => `"${chatTerm(id)}"`).join(' OR ');
  return [...phrases, ...(chats ? [`(${chats})`] : [])].join(' AND ');
}
