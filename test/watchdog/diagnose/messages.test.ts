import { appendFileSync, utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { appendEntry, channelTag } from '../../support/world/transcript.ts';
import { MINUTE, SECOND } from '../incident/timeline.ts';
import { beginStory, Story } from './story.ts';

const REPLY = 'mcp__plugin_telegram_telegram__reply';
const enqueue = (transcript, id) => transcript.queue('enqueue', { content: channelTag(id) });

describe('NO_REPLY', () => {
  test.each([
    ['no reply', true, (t) => t.answer()],
    ['a turn full of screenshots', true, (t) => [t.toolUse('Read', { image: 'x'.repeat(5e6) }), t.answer()]],
    ['a reply', false, (t) => t.toolUse(REPLY, { chat_id: '4242' })],
    ['a reaction', false, (t) => t.toolUse('mcp__plugin_telegram_telegram__react')],
    ['a reply that failed', true, (t) => t.toolUse(REPLY, {}, { error: 'reply failed: Bad Request' })],
    ['a reply to someone else', true, (t) => t.toolUse(REPLY, { chat_id: 7 })],
    ['a tool name that the model made up', true, (t) => t.replyToolGone('mcp__telegram__reply')],
    ['a mid-turn message after the reply', true, (t) => [t.toolUse(), t.midTurn(channelTag(2))]],
    ['one reply to three', false, (t) => [t.midTurn(`${channelTag(2)}\n${channelTag(3)}`), t.toolUse()]],
    ['a group’s message', false, (t) => [t.toolUse(), t.midTurn(channelTag(2, { chatId: -5, text: channelTag(3) }))]],
    ['a tag quoted at the keyboard', false, (t) => [t.toolUse(), t.prompt(`What is ${channelTag(2)}?`)]],
    ['Esc', false, (t) => t.prompt('[Request interrupted by user]')],
  ])('after %s: %s', async (_, isTold, play) => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt('Hello', { chatId: 4242 });
    play(cc.transcript);
    cc.transcript.turnEnd();
    expect(await story.run()).toEqual(isTold ? ['🟡 [cc] NO_REPLY'] : []);
  });

  test('is one silent notice for each message, whatever claude does next', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    cc.transcript.turnEnd();
    await story.run();
    expect(story.last.silent).toBe(true);
    cc.setStatus('busy');
    await story.run();
    cc.start();
    expect(await story.run()).toEqual([]);
    cc.transcript.channelPrompt('And?', { id: 2 });
    cc.transcript.turnEnd();
    expect(await story.run()).toEqual(['🟡 [cc] NO_REPLY']);
    cc.chat(3);
    expect(await story.run()).toEqual([]);
  });

  test('waits for a background agent, and for a while for a background command', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    cc.transcript.turnEnd({ pendingBackgroundAgentCount: 1 });
    expect(await story.run()).toEqual([]);
    cc.transcript.turnEnd();
    cc.setStatus('shell');
    expect([await story.run(4 * MINUTE), await story.run()]).toEqual([[], ['🟡 [cc] NO_REPLY']]);
  });

  test('is not raised for a turn that ended long before the first look', async () => {
    const story = new Story();
    const { transcript } = story.add();
    transcript.channelPrompt();
    transcript.turnEnd();
    expect(await story.wait(20 * MINUTE).run()).toEqual([]);
  });

  test('follows a turn that went on after an error, and does not stand for long', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    cc.transcript.apiError('overloaded');
    cc.transcript.answer();
    cc.transcript.turnEnd();
    expect(await story.run(16 * MINUTE)).toEqual(['🟡 [cc] NO_REPLY']);
    expect(story.state.subjects.cc.lastState).toBe('HEALTHY');
  });

  test('is not raised when the reply may be in a part that was too long to read', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    await story.look();
    cc.transcript.toolUse();
    appendFileSync(cc.transcript.path, `${'x'.repeat(5e5)}\n`.repeat(10));
    cc.transcript.answer();
    cc.transcript.turnEnd();
    expect(await story.run()).toEqual([]);
  });
});

describe('SERVER_LOST', () => {
  test('is told alone, and a new poller ends it even when the clock has been set back', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    cc.transcript.replyToolGone();
    cc.transcript.turnEnd();
    expect(await story.run()).toEqual(['🔴 [cc] SERVER_LOST']);
    story.reading.wall -= 60 * MINUTE;
    cc.reconnect();
    expect(await story.run()).toEqual(['✅ [cc] MCP']);
  });

  test('is not raised by a turn that began before the reconnect', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    story.wait(SECOND);
    cc.reconnect();
    cc.transcript.replyToolGone();
    expect(await story.run()).toEqual([]);
  });
});

describe('INPUT_IGNORED', () => {
  test('names a message that was skipped, and ends when the owner writes again', async () => {
    const { story, cc } = await beginStory();
    enqueue(cc.transcript, 2);
    enqueue(cc.transcript, 4);
    cc.transcript.queue('dequeue');
    cc.chat(4);
    expect(await story.run()).toEqual(['🔴 [cc] INPUT_IGNORED']);
    expect(story.last.text).toContain('the message of 11:42');
    cc.chat(6);
    expect(await story.run(10 * MINUTE)).toEqual(['✅ [cc] INPUT_IGNORED']);
  });

  test.each([true, false])('is not raised by messages taken in order (removal names them: %s)', async (isNamed) => {
    const { story, cc } = await beginStory();
    const { transcript } = cc;
    cc.chat(1);
    for (const id of [2, 3]) enqueue(transcript, id);
    for (const id of [2, 3]) transcript.queue('remove', { content: isNamed ? channelTag(id) : undefined });
    enqueue(transcript, 4);
    for (const id of [2, 3]) transcript.midTurn(channelTag(id));
    cc.setStatus('busy');
    expect(await story.run()).toEqual([]);
    transcript.queue('dequeue');
    cc.chat(4);
    cc.setStatus('idle');
    expect(await story.run(10 * MINUTE)).toEqual([]);
  });

  test('counts input as ignored from when claude went idle, whatever the wall clock does', async () => {
    const { story, cc } = await beginStory();
    cc.setStatus('busy');
    cc.transcript.queue('enqueue');
    expect(await story.run(40 * MINUTE)).toEqual([]);
    cc.setStatus('idle');
    await story.look();
    story.reading.wall += 60 * MINUTE;
    expect([await story.run(4 * MINUTE), await story.run(3 * MINUTE)]).toEqual([[], ['🔴 [cc] INPUT_IGNORED']]);
  });
});

describe('TURN_STALLED', () => {
  test('is told once after 30 minutes, though more messages are queued and requests retried', async () => {
    const { story, cc } = await beginStory();
    cc.transcript.channelPrompt();
    cc.setStatus('busy');
    expect(await story.run(29 * MINUTE)).toEqual([]);
    enqueue(cc.transcript, 2);
    cc.transcript.append({ type: 'api-request' });
    expect(await story.run(40 * MINUTE)).toEqual(['🔴 [cc] TURN_STALLED']);
    expect(story.last.cures).toEqual(['screen', 'escape']);
    cc.transcript.answer();
    expect(await story.run()).toEqual(['✅ [cc] TURN_STALLED']);
  });

  test('is not raised while an agent makes progress, or when no message waits', async () => {
    const { story, cc } = await beginStory();
    const agent = cc.transcript.path.replace('.jsonl', '/subagents/workflows/agent-1.jsonl');
    cc.transcript.channelPrompt();
    cc.setStatus('busy');
    for (let round = 0; round < 3; round++) {
      appendEntry(agent, {});
      utimesSync(agent, 0, story.reading.wall / SECOND);
      expect(await story.run(25 * MINUTE)).toEqual([]);
    }
    cc.transcript.toolUse();
    expect(await story.run(40 * MINUTE)).toEqual([]);
  });
});

describe('NEEDS_INPUT', () => {
  test.each([
    ['a question', 'input needed', undefined, {}, 5],
    ['a plan', 'permission prompt', 'ExitPlanMode', {}, 5],
    ['a permission', 'permission prompt', 'Bash', {}, 60],
    ['a menu', 'dialog open', undefined, {}, 60],
    ['a question with input_wait', 'input needed', undefined, { input_wait: 10 * MINUTE }, 601],
    ['a permission with input_wait', 'permission prompt', 'Bash', { input_wait: 10 * SECOND }, 11],
  ])('%s', async (_, waitingFor, tool, settings, seconds) => {
    const { story, cc } = await beginStory(settings);
    if (tool) cc.transcript.toolUse(tool);
    cc.setStatus('waiting', waitingFor);
    expect(await story.run((seconds - 2) * SECOND)).toEqual([]);
    expect(await story.run(2 * SECOND)).toEqual(['🔴 [cc] NEEDS_INPUT']);
    expect(story.last.cures).toContain('dialog');
  });

  test('each new dialog is told, and the end only when none is open', async () => {
    const { story, cc } = await beginStory();
    cc.setStatus('waiting', 'input needed');
    expect(await story.run(10 * MINUTE)).toEqual(['🔴 [cc] NEEDS_INPUT']);
    cc.setStatus('waiting', 'permission prompt');
    expect([await story.run(50 * SECOND), await story.run()]).toEqual([[], ['🔴 [cc] NEEDS_INPUT']]);
    cc.setStatus('busy');
    expect(await story.run()).toEqual(['✅ [cc] NEEDS_INPUT']);
  });

  test('a registry file that cannot be read does not end it', async () => {
    const { story, cc } = await beginStory();
    cc.setStatus('waiting', 'input needed');
    await story.run();
    cc.claude.status = undefined;
    await story.look();
    cc.claude.status = 'waiting';
    expect(await story.run()).toEqual([]);
  });

  test('start-up dialogs are told once, and end when the plugin starts', async () => {
    const { story, cc } = await beginStory();
    cc.start();
    Object.assign(cc.claude, { status: undefined, dialog: 'start-up' });
    expect(await story.run(4 * SECOND)).toEqual(['🔴 [cc] NEEDS_INPUT']);
    cc.claude.startWall += 10;
    expect(await story.run()).toEqual([]);
    cc.claude.dialog = undefined;
    expect(await story.run()).toEqual(['✅ [cc] NEEDS_INPUT']);
  });

  test('someone who was at the keyboard has five minutes for that dialog', async () => {
    const { story, cc } = await beginStory();
    cc.setStatus('waiting', 'input needed');
    await story.look();
    story.state.memory.sessions.cc.attended = true;
    expect([await story.run(4 * MINUTE), await story.run()]).toEqual([[], ['🔴 [cc] NEEDS_INPUT']]);
    cc.setStatus('waiting', 'input needed');
    expect(await story.run(5 * SECOND)).toEqual(['🔴 [cc] NEEDS_INPUT']);
  });
});
