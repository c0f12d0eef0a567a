// SQLite's own tokenizers see a Chinese sentence as one word, or cannot find fewer than three characters. So text is
// cut into terms here, and the index only splits at spaces. A change to these rules needs a new schema version.

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]`;
const TOKEN = new RegExp(String.raw`(${UNSPACED}+)|((?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+)|[\p{P}\p{S}]`, 'gu');
const PUNCTUATION_AROUND = /^["'«“‘„([「『¿¡*]+|[.,!?;:"'»”’)\]」』。、*]+$/g;
const SHORTEST_PREFIX = 3;

/** Drops letter case, Latin and Greek accents, and invisible characters. */
function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/(?<=[a-zα-ωе])[\u0300-\u036f]+|\p{Default_Ignorable_Code_Point}/gu, '')
    .replaceAll('ς', 'σ')
    .replaceAll('’', "'")
    .normalize('NFC');
}

/** FTS5 drops ASCII signs from text and reads them as syntax in a query, so each becomes its full-width form. */
function widen(sign: string): string {
  return sign < '\x7f' ? String.fromCharCode(sign.charCodeAt(0) + 0xfee0) : sign;
}

/** 你好吗 gives 你 你好 好 好吗 吗: any part of the run can then be searched as a phrase, and the pairs keep that search fast. */
function charactersAndPairs(run: string): string {
  return [...run].map((each, at, all) => (at === 0 ? each : `${all[at - 1]}${each} ${each}`)).join(' ');
}

function tokenize(folded: string): { terms: string; lastWord?: string } {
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
  return chatTerm(chatId) + tokenize(fold(text)).terms;
}

/** An FTS5 query for messages that hold every word of `query`; undefined when it has none. */
export function matchFor(query: string, chatIds: number[] = []): string | undefined {
  const typed = fold(query).split(/\s+/);
  const bare = typed.map((word) => word.replace(PUNCTUATION_AROUND, ''));
  const phrases = [...new Set(bare.some(Boolean) ? bare : typed)]
    .map(tokenize)
    .filter(({ terms }) => terms !== '')
    .map(({ terms, lastWord = '' }) => {
      const isPrefix = lastWord.length >= SHORTEST_PREFIX && /\p{L}/u.test(lastWord);
      return `"${terms}"${isPrefix ? '*' : ''}`;
    });
  if (phrases.length === 0) return undefined;
  const chats = chatIds.map((id) => `"${chatTerm(id)}"`).join(' OR ');
  return [...phrases, ...(chats ? [`(${chats})`] : [])].join(' AND ');
}
