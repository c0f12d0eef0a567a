import { chmodSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { commitWithOffset, followDatabase, openDatabase } from '../../src/listener/database.ts';
import { isDamaged, isDiskTrouble } from '../../src/listener/database-errors.ts';
import { Archive } from '../../src/mcp/archive.ts';
import { Recorder } from '../../src/mcp/recorder.ts';
import { MESSAGES } from '../../src/mcp/schema.ts';
import { DAY } from '../../src/system/duration.ts';
import { scratchFolder } from '../support/scratch.ts';

const folder = scratchFolder('store-', afterAll);
let files = 0;
const newPath = () => join(folder, `${++files}.db`);
const SUPERGROUP = -1_001_234_567_890;

async function setUp() {
  const file = await followDatabase(newPath(), MESSAGES, '1:a');
  const [recorder, archive] = [new Recorder(file), new Archive(file)];
  return {
    db: file.use((db) => db),
    recorder,
    archive,
    record: (...updates) => recorder.commit(updates, 1),
    history: (id = 5) => archive.recent(archive.idsOf(archive.chat(id)), 100).reverse(),
    find: (query, chats = undefined) => archive.search(query, chats, 100).map((row) => row.text),
  };
}

const message = (message_id, text, fields = {}) => ({
  message_id,
  date: 1000 + message_id,
  chat: { id: 5, type: 'private', first_name: 'Tester' },
  from: { id: 5, first_name: 'Tester' },
  text,
  ...fields,
});

test('an edit changes the text and what is found, not the time or order; a replay changes nothing', async () => {
  const { record, history, find, archive } = await setUp();
  const first = [{ message: message(2, 'draft') }, { message: message(3, 'last') }];
  const edits = ['middle', 'final'].map((text, at) => ({ edited_message: message(2, text, { edit_date: 2000 + at }) }));
  record(...first, ...edits, { edited_message: message(1, 'never seen before', { edit_date: 2005 }) });
  record(...first, edits[0]);
  expect(history().map(({ date, text }) => [date, text])).toEqual([
    [1001, 'never seen before'],
    [1002, 'final'],
    [1003, 'last'],
  ]);
  expect([find('draft'), find('middle'), find('final')]).toEqual([[], [], ['final']]);
  expect(archive.chat(5)).toMatchObject({ message_count: 3, last_date: 1003 });
});

test('a migrated group has one history under both ids, and its present name', async () => {
  const { record, history, archive, find } = await setUp();
  const group = { chat: { id: -7, type: 'group', title: 'Old' } };
  const chat = { id: SUPERGROUP, type: 'supergroup', title: 'Old' };
  record(
    { message: message(1, 'note before', group) },
    { message: message(1, undefined, { chat, migrate_from_chat_id: -7 }) },
    { message: message(2, 'note after', { chat: { ...chat, title: 'New' } }) },
  );
  expect(history(-7).map((row) => row.text)).toEqual([
    'note before',
    '[this supergroup was the group -7]',
    'note after',
  ]);
  expect(history(SUPERGROUP)).toEqual(history(-7));
  expect(archive.recent([SUPERGROUP, -7], 9, history(-7)[1].id)).toEqual([history(-7)[0]]);
  expect(archive.chat(SUPERGROUP).name).toBe('New');
  expect([find('note', [SUPERGROUP, -7]).length, find('note', [7]).length]).toEqual([2, 0]);
});

test('records channel posts, and a group that only added the bot', async () => {
  const { record, history, archive } = await setUp();
  const chat = { id: SUPERGROUP, type: 'channel', title: 'News', username: 'TestNews' };
  record(
    { channel_post: message(1, 'post', { chat, from: undefined }) },
    { edited_channel_post: message(1, 'fixed', { chat, from: undefined, edit_date: 2000 }) },
    { my_chat_member: { chat: { id: -8, type: 'group', title: 'Quiet' } } },
    { poll: {} },
  );
  expect(history(SUPERGROUP)).toMatchObject([{ sender_name: 'News', sender_id: SUPERGROUP, text: 'fixed' }]);
  expect(archive.chats(9, 0).map(({ name }) => name)).toEqual(['News', 'Quiet']);
  expect(archive.chat('@testnews').chat_id).toBe(SUPERGROUP);
});

test.each([
  [{ photo: [{}], caption: 'Look' }, '[photo] Look'],
  [{ document: { file_name: 'a.pdf' } }, '[document: a.pdf]'],
  [{ animation: {}, document: {} }, '[animation]'],
  [{ location: { latitude: 0, longitude: 1.5 } }, '[location: 0, 1.5]'],
  [{ forward_origin: { type: 'hidden_user', sender_user_name: 'Someone' }, text: 'hi' }, '[forwarded from Someone] hi'],
  [{ is_topic_message: true, kind_of_tomorrow: {} }, '[kind of tomorrow]'],
  [{ text: 'here', entities: [{ type: 'text_link', url: 'https://a.example' }] }, 'here [link: https://a.example]'],
  [{ checklist: { title: 'Trip', tasks: [{ text: 'pack' }] } }, '[checklist: Trip, pack]'],
  [
    {
      rich_message: {
        blocks: [
          { type: 'heading', text: ['Pl', { type: 'bold', text: 'an' }] },
          { type: 'list', items: [{ label: '1.', blocks: [{ type: 'paragraph', text: 'go' }] }] },
        ],
      },
    },
    'Plan\n1. go',
  ],
  [{ poll: { options: {} }, caption: 'Odd' }, '[message] Odd'],
  [{ text: 'a\0b' }, 'a\uFFFDb'],
])('stores %j as %j', async (fields, text) => {
  const { record, history } = await setUp();
  record({ message: message(1, undefined, fields) });
  expect(history()).toMatchObject([{ text }]);
});

test('keeps a batch and its offset together, and forgets an offset that ids may have overtaken', async () => {
  const { db, recorder, archive } = await setUp();
  recorder.commit([{ message: message(1, 'kept') }], 3_000_000_001);
  const failing = () => {
    db.exec('DELETE FROM chats');
    throw new Error('full');
  };
  expect(() => commitWithOffset(db, 7, failing)).toThrow('full');
  expect([recorder.readOffset(), archive.chats(9, 0).length]).toEqual([3_000_000_001, 1]);
  vi.setSystemTime(Date.now() + 7 * DAY);
  onTestFinished(() => void vi.useRealTimers());
  expect(recorder.readOffset()).toBe(0);
});

describe('search', async () => {
  const { record, find } = await setUp();
  const texts = [
    'Встреча завтра, ЁЛКА',
    '我们明天去北京开会，用iPhone。',
    '京北',
    'Café: C++ is 100% "fine" 👍🏽',
    'cats AND dogs, host 10.0.0.1',
    'c or 10 0 1, don’t',
  ];
  record(...texts.map((text, at) => ({ message: message(at + 1, text) })));

  test.each([
    ['ВСТРЕЧ елка', [0]],
    ['北京', [1]],
    ['京', [2, 1]],
    ['明天去北京', [1]],
    ['开会。', [1]],
    ['明天 iphone', [1]],
    ['北京去', []],
    ['cafe', [3]],
    ['c++', [3]],
    ['%', [3]],
    ['"', [3]],
    ['👍', [3]],
    ['"cats dogs"?', [4]],
    ['AND', [4]],
    ['cats OR cafe', []],
    ['10.0.0.1', [4]],
    ["don't", [5]],
    ['terms:cats', []],
    ['*', []],
    ['#5', []],
  ])('%s', (query, found) => {
    expect(find(query)).toEqual(found.map((at) => texts[at]));
  });

  test('any text finds itself', async () => {
    const { db, record, find } = await setUp();
    db.exec('PRAGMA synchronous = OFF');
    let id = 0;
    const unit = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 2 }), fc.string(), fc.constantFrom('北', 'й', ' '));
    const findsItself = fc.property(fc.string({ unit, maxLength: 6 }), (random) => {
      const text = `${++id} ${random}`;
      record({ message: message(id, text) });
      expect(find(text)).toContain(text);
    });
    fc.assert(findsItself, { seed: 1, numRuns: 500 });
  });
});

test('a full disk, a deleted file and a damaged one are told apart', async () => {
  const path = newPath();
  const db = await openDatabase(path, MESSAGES, '1:a');
  const kindOf = async (work) => {
    const error = await Promise.resolve()
      .then(work)
      .catch((thrown) => thrown);
    return { disk: isDiskTrouble(error), damaged: isDamaged(error) };
  };
  const grow = () => db.exec('CREATE TABLE more (x)');
  db.exec('PRAGMA max_page_count = 1');
  expect(await kindOf(grow)).toEqual({ disk: true, damaged: false });
  rmSync(path);
  expect(await kindOf(() => commitWithOffset(db, 9, () => {}))).toEqual({ disk: true, damaged: false });
  writeFileSync(path, 'x'.repeat(5000));
  expect(await kindOf(() => openDatabase(path, MESSAGES, '1:a'))).toEqual({ disk: false, damaged: true });
});

test('refuses the database of another bot, version, command or program, and leaves it alone', async () => {
  const path = newPath();
  writeFileSync(path, '');
  chmodSync(path, 0o644);
  (await openDatabase(path, MESSAGES, '1:a')).close();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await expect(openDatabase(path, MESSAGES, '2:b')).rejects.toThrow('belongs to bot 1');
  await expect(openDatabase(path, { ...MESSAGES, version: 2 }, '1:a')).rejects.toThrow('format is version 1');
  await expect(openDatabase(path, { ...MESSAGES, name: 'other' }, '1:a')).rejects.toThrow('another program or command');

  await expect(openDatabase(folder, MESSAGES, '1:a')).rejects.toThrow('not a regular file');

  const foreign = newPath();
  new DatabaseSync(foreign).exec('CREATE TABLE messages (x)');
  const bytes = readFileSync(foreign);
  await expect(openDatabase(foreign, MESSAGES, '1:a')).rejects.toThrow('another program');
  expect(readFileSync(foreign)).toEqual(bytes);
});
