import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startMcpWorld } from '../mcp/client.ts';
import { killUnderTraffic } from '../mcp/kills.ts';
import { waitFor } from '../support/wait.ts';
import type { Figure } from './measure.ts';

const MESSAGES = 1_000_000;
const KILLS = 100;
const CHATS = 200;
const chatId = (number: number): number => -1_001_000_000_000 - number;

let seed = 1;
const random = (): number => {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
};
/** Low numbers come most often, as words do in speech. */
const zipf = (size: number): number => Math.floor(size ** random());
const some = (count: number, make: (at: number) => string): string[] =>
  Array.from({ length: count }, (_, at) => make(at));

function language(letters: string): (words: number) => string {
  const letter = (): string => letters.charAt(random() * letters.length);
  const vocabulary = some(50_000, (rank) => some(2 + Math.log(rank + 1) * 0.6, letter).join(''));
  return (words) => some(words, () => vocabulary[zipf(vocabulary.length)]).join(' ');
}

/** Of ten messages, six are in Latin letters, two in Cyrillic and two in Chinese. */
function messageWriter(): (number: number) => string {
  const [latin, cyrillic] = ['etaoinshrlcumwfgdp', 'оеаинтсрвлкмдпуя'].map(language);
  return (number) => {
    if (number % 10 < 6) return `deployment ${latin(10)}.${number % 250_000 === 1 ? ' zeppelin' : ''}`;
    if (number % 10 < 8) return `Встреча ${cyrillic(8)}`;
    return `会议${some(16, () => String.fromCodePoint(0x4e00 + zipf(3000))).join('')}。`;
  };
}

async function fill({ bot }): Promise<number> {
  const textOf = messageWriter();
  const startedAt = performance.now();
  for (let number = 0; number < MESSAGES; await sleep(2)) {
    for (; number < MESSAGES && bot.pending < 2000; number++) {
      const chat = { id: chatId(zipf(CHATS + 1)), type: 'supergroup', title: 'Test group' };
      const from = { id: 1000 + zipf(500), is_bot: false, first_name: 'Tester' };
      const date = 1_800_000_000 + number;
      bot.pushUpdate({ message: { message_id: number + 1, chat, from, date, text: textOf(number) } });
    }
  }
  await waitFor(() => bot.pending === 0);
  return MESSAGES / ((performance.now() - startedAt) / 1000);
}

const SEARCHES: [string, object, boolean][] = [
  ['a rare word', { query: 'zeppelin' }, true],
  ['a word in 60% of them', { query: 'deployment' }, true],
  ['the start of that word', { query: 'dep' }, true],
  ['a common word in a quiet chat', { query: 'deployment', chat_id: chatId(CHATS) }, true],
  ['a common Cyrillic word', { query: 'встреч' }, true],
  ['one Chinese character', { query: '会' }, true],
  ['two Chinese characters', { query: '会议' }, true],
  ['an absent word', { query: 'xylophone' }, false],
  ['two common words that never meet', { query: 'deployment встреча' }, false],
];

async function measureLargeStore(world): Promise<Figure[]> {
  const { use, pid } = await world.connect();
  await waitFor(() => world.bot.isPolled);
  const rate = await fill(world);
  const { text: chats } = await use('get_known_chats');
  const stored = [...chats.matchAll(/(\d+) messages/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  const figures = [
    {
      what: `mcp: storing ${stored} messages`,
      measured: `${Math.round(rate)}/s`,
      target: 'at least 7000/s',
      ok: rate >= 7000 && stored === MESSAGES,
    },
  ];
  const time = async (what: string, most: number, tool: string, args: object, isFound = true): Promise<void> => {
    const times = [];
    let isRight = true;
    for (let run = 0; run < 21; run++) {
      const startedAt = performance.now();
      const { text, isError } = await use(tool, args);
      times.push(performance.now() - startedAt);
      isRight &&= !isError && text.startsWith('No ') !== isFound;
    }
    const median = times.sort((a, b) => a - b)[10];
    const measured = `${median.toFixed(1)} ms${isRight ? '' : ', wrong answer'}`;
    figures.push({ what: `mcp: ${what}`, measured, target: `within ${most} ms`, ok: isRight && median <= most });
  };
  await time('50 recent messages', 10, 'get_recent_messages', { chat_id: chatId(1), limit: 50 });
  await time(`the list of ${CHATS} chats`, 10, 'get_known_chats', {});
  for (const [what, args, isFound] of SEARCHES) await time(`search for ${what}`, 100, 'search_messages', args, isFound);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
  return [
    ...figures,
    { what: 'mcp: peak memory', measured: `${peak.toFixed(0)} MiB`, target: 'under 120 MiB', ok: peak < 120 },
  ];
}

async function measureKills(world): Promise<Figure[]> {
  const { written, stored } = await killUnderTraffic(world, KILLS);
  const kept = new Set(stored);
  const lost = written.filter((text) => !kept.has(text)).length;
  const doubled = stored.length - kept.size;
  const measured = `${lost} lost, ${doubled} doubled of ${written.length}`;
  return [{ what: `mcp: ${KILLS} kill -9 under traffic`, measured, target: 'none', ok: lost + doubled === 0 }];
}

async function measureTakeover({ bot, folder, connect }): Promise<Figure[]> {
  const first = await connect();
  await waitFor(() => bot.isPolled);
  const second = await connect();
  const startedAt = performance.now();
  process.kill(first.pid, 'SIGKILL');
  await waitFor(() => readFileSync(join(folder, 'bot.pid'), 'utf8') === String(second.pid));
  bot.pushMessage('after');
  await waitFor(() => bot.pending === 0);
  const seconds = (performance.now() - startedAt) / 1000;
  return [{ what: 'mcp: takeover', measured: `${seconds.toFixed(1)} s`, target: 'within 5 s', ok: seconds <= 5 }];
}

export async function benchMcp(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const measure of [measureLargeStore, measureTakeover, measureKills]) {
    const world = await startMcpWorld();
    figures.push(...(await measure(world).finally(world.close)));
  }
  return figures;
}
