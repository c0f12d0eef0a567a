import { expect, onTestFinished, test } from 'vitest';
import { startBotApi } from '../../support/bot-api.ts';
import { channelTag } from '../../support/world/transcript.ts';
import { MINUTE, SECOND } from '../incident/timeline.ts';
import { beginStory } from './story.ts';

async function setUp({ hasChatted = true } = {}) {
  const api = await startBotApi();
  onTestFinished(() => api.close());
  const bot = api.addBot();
  const { story, cc } = await beginStory({ telegram_api: api.url, action: 'notify' });
  Object.assign(cc, { bot }).session.token = bot.token;
  if (hasChatted) cc.chat(900);
  await story.look();
  const write = (text = 'Hello', options = {}) => bot.pushMessage(text, options).message.message_id;
  /** The plugin dies, and these messages are written before the fault is confirmed. */
  const outage = async (...texts) => {
    cc.poller = undefined;
    const ids = texts.map((text) => write(text));
    await story.run(SECOND);
    return ids;
  };
  /** A new poller takes all that waits, and Claude gets those that are named. */
  const recover = async (...ids) => {
    cc.reconnect();
    cc.bot = { pending: 0 };
    for (const id of ids) cc.chat(id);
    await story.run(10 * SECOND);
    return story.sent.findLast(({ kind }) => kind === 'recovery')?.text;
  };
  const quoted = () => story.sent.flatMap(({ replyTo }) => replyTo?.id ?? []);
  return { api, bot, story, cc, write, outage, recover, quoted };
}

test('with nothing waiting, Telegram’s queue is not read, and the recovery says so at once', async () => {
  const { api, story, cc, outage } = await setUp({ hasChatted: false });
  await outage();
  cc.reconnect();
  await story.look();
  expect([story.last.text, api.callsTo('getUpdates')]).toEqual([expect.stringContaining('No message was waiting'), []]);
  await story.look();
  expect(story.state.memory.sessions.cc.delivery).toBeUndefined();
});

test('messages that Claude got, at once or into its queue, are counted, and none is confirmed by the look', async () => {
  const { api, bot, story, cc, outage, recover } = await setUp();
  const [first, second] = await outage('one', 'two');
  expect([bot.pending, JSON.stringify(story.state)]).toEqual([2, expect.not.stringContaining('two')]);
  expect(api.callsTo('getUpdates')).toHaveLength(1);
  cc.transcript.queue('enqueue', { content: channelTag(second) });
  expect(await recover(first)).toContain('2 messages were waiting, and Claude has them');
});

test('the recovery waits a few seconds for a message to show', async () => {
  const { story, cc, outage } = await setUp();
  const [id] = await outage('one');
  cc.reconnect();
  cc.bot = { pending: 0 };
  expect(await story.run(3 * SECOND)).toEqual([]);
  cc.chat(id);
  await story.run(SECOND);
  expect(story.last.text).toContain('Claude has it');
});

test('lost messages are quoted once, and what the plugin keeps from Claude is not lost', async () => {
  const { bot, story, write, outage, recover, quoted } = await setUp();
  for (const text of ['/start', '/status@my_bot', 'yes right']) write(text);
  write('Hello', { chatId: 5, fromId: 5 });
  bot.pushMessage(undefined, { location: {} });
  bot.pushUpdate({ edited_message: {} });
  const photo = bot.pushMessage(undefined, { photo: [] }).message.message_id;
  const [got, lost] = await outage('one', '/starter');
  expect(await recover(got)).toContain('3 messages were waiting, and Claude did not get 2');
  await story.run();
  expect(quoted()).toEqual([photo, lost]);
});

test('a loss is told even when the outage was too short for an incident', async () => {
  const { story, cc, write, recover, quoted } = await setUp();
  cc.poller = undefined;
  const id = write();
  await story.look();
  await recover();
  await story.run();
  expect([quoted(), story.sent.length]).toEqual([[id], 1]);
});

test('a restart loses the messages in claude’s queue, and cuts off the one that it was working on', async () => {
  const { story, cc, quoted } = await setUp();
  cc.transcript.channelPrompt('Build it', { id: 1 });
  cc.transcript.queue('enqueue', { content: channelTag(2) });
  cc.kill();
  await story.run(21 * SECOND);
  cc.start();
  await story.run();
  expect(quoted()).toEqual([2]);
  expect(story.sent.filter(({ kind }) => kind === 'recovery')).toMatchObject([
    { text: expect.stringContaining('cut off'), cures: ['continue'] },
  ]);
});

test('a message that Claude got before its poller could confirm it is not lost', async () => {
  const { cc, write, outage, recover } = await setUp();
  cc.chat(write());
  await outage();
  expect(await recover()).toContain('Claude has it');
});

test('a message that came after the last look at the queue is counted when it arrives late', async () => {
  const { story, cc, outage, recover } = await setUp();
  await outage();
  const sentAt = story.reading.wall;
  story.wait(40 * SECOND);
  cc.transcript.channelPrompt('Hello', { id: 7, sentAt });
  expect(await recover()).toContain('1 message was waiting, and Claude has it');
});

test.each([
  ['no message has ever been recognised', { hasChatted: false }, ['one'], () => {}],
  ['the format has changed', {}, ['one'], ({ cc }) => cc.transcript.prompt('one', { origin: { kind: 'channel' } })],
  ['claude is busy, and its queue has never shown a message', {}, ['one'], ({ cc }) => cc.setStatus('busy')],
  [
    'claude has had a turn in a transcript that cannot be found',
    {},
    ['one'],
    ({ cc }) => {
      cc.clear();
      cc.setStatus('idle');
    },
  ],
  ['the poller came long after the last look', {}, [], ({ story }) => story.wait(MINUTE)],
  [
    'a group’s message was waiting',
    {},
    [],
    ({ api, story, write }) => {
      write('Hello', { chatId: api.addChat({ id: -5 }).id });
      return story.look();
    },
  ],
  [
    'Telegram would not list what waited',
    {},
    [],
    ({ api, story, write }) => {
      write();
      api.fail({ method: 'getUpdates', with: 502 });
      return story.look();
    },
  ],
  [
    'another claude had the poller for a moment',
    {},
    [],
    ({ cc, story }) => {
      cc.poller = { ...cc.newProcess(), thief: 9 };
      return story.look();
    },
  ],
])('nothing is claimed when %s', async (_, options, texts, meanwhile) => {
  const rig = await setUp(options);
  await rig.outage(...texts);
  await meanwhile(rig);
  expect([await rig.recover(), rig.quoted()]).toEqual([expect.stringContaining('Resend anything'), []]);
});

test('a message that Telegram still holds is not called lost', async () => {
  const { story, cc, outage, quoted } = await setUp();
  await outage('one');
  cc.reconnect();
  expect([await story.run(), quoted()]).toEqual([['✅ [cc] MCP'], []]);
});

test.each([{ copyOf: '/other' }, { isInContainer: true }, { absence: { why: 'unidentified' } }])(
  'Telegram’s queue is left alone where a poller may be out of sight: %j',
  async (facts) => {
    const { api, cc, outage, recover, quoted } = await setUp();
    cc.facts = facts;
    await outage('one');
    await recover();
    expect([api.callsTo('getUpdates'), quoted()]).toEqual([[], []]);
  },
);
