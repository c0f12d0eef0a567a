import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cardsOf } from '../../src/progress/card.ts';
import { interruptionOf, waitingOf } from '../../src/progress/claude-status.ts';
import { cardText, withTickWarning } from '../../src/progress/lexicon.ts';
import { addressIn } from '../../src/progress/origin.ts';
import { parsePayload } from '../../src/progress/payload.ts';
import { toEvent } from '../../src/progress/to-event.ts';
import * as on from './payloads.ts';

/** Events come a second apart. */
function cards(payloads, step = 1000) {
  const events = payloads.map((each, index) =>
    toEvent(parsePayload(JSON.stringify(each)), index * step, each.prompt && addressIn(each.prompt)),
  );
  return cardsOf(events.filter(Boolean));
}
const texts = (payloads, step = 1000, now = payloads.length * step) =>
  cards(payloads, step).map((card) => cardText(card, now, waitingOf(card, {})));
const text = (...payloads) => texts(payloads).join('\n---\n');

const hello = on.prompt(on.tagged(42));
const read = on.pre('r', 'Read', { file_path: '/home/user/SECRET/config.ts' });
const bash = on.pre('b', 'Bash', { command: 'SECRET', description: 'Run tests' });
const copy = on.agentCall('c', 'Copy Agent');
const research = on.agentCall('s', 'Research Agent');
const qa = on.agentCall('q', 'QA Agent', { run_in_background: true });
const inBackground = [hello, research, on.launched(research, 'a1'), on.agentStart('a1'), on.stop(['a1'])];
const p2 = { prompt_id: 'p2' };

test('shows the count, the last tool and both kinds of agent', () => {
  expect(text(hello, research, on.launched(research, 'a1'), qa, read, copy)).toBe(
    '🤔 Thinking… #4 · 0:06\n📖 Read config.ts\n👤 Copy Agent · 0:01\n🤖 BG: Research Agent, QA Agent',
  );
});

test('a group sees tool names only', () => {
  expect(text(on.prompt(on.tagged(-5)), qa, read, copy)).toBe(
    '🤔 Thinking… #3 · 0:04\n📖 Read\n👤 Agent · 0:01\n🤖 BG: Agent',
  );
});

test('an overdue tick is mentioned', () => {
  expect(withTickWarning(text(hello), 600_000)).toContain('overdue: no tick for 10 min');
});

test.each([
  ['Bash', { command: 'cat SECRET' }, '💻 Bash'],
  ['Bash', { command: 'cat SECRET', description: 'cat SECRET' }, '💻 Bash'],
  [
    'Bash',
    { description: 'Get https://u:SECRET@x.test/a?key=SECRET\nnow' },
    '💻 Bash Get https://[secret]@x.test/a now',
  ],
  ['Bash', { description: `${'x'.repeat(45)} ghp_${'SECRET'.repeat(6)}` }, `💻 Bash ${'x'.repeat(45)} [secret]`],
  ['WebFetch', { url: 'https://x.test/?SECRET', prompt: 'SECRET' }, '🌐 WebFetch'],
  ['Grep', { pattern: 'SECRET' }, '🔍 Grep'],
  ['Write', { file_path: '/SECRET/<b>.md', content: 'SECRET' }, '📝 Write <b>.md'],
  ['mcp__tracker__create', { description: 'SECRET' }, '🔌 create'],
  ['mcp__plugin_telegram_telegram__reply', { text: 'SECRET' }, '💬 reply'],
  ['Novel', 'not an object', '🔧 Novel'],
])('%s %j shows as %s', (tool, input, line) => {
  expect(text(hello, on.pre('t', tool, input)).split('\n')[1]).toBe(line);
});

test.each([
  [on.stop(), '☑️ Done · 1 tool · 0:02'],
  [on.failure('rate_limit'), '❌ Failed: usage or rate limit reached (rate_limit) · 1 tool · 0:02'],
  [on.sessionEnd(), '⏹ Turn interrupted: the Claude session ended · 1 tool · 0:02'],
  [on.notice('idle_prompt'), '⏹ Turn interrupted: Claude stopped without finishing · 1 tool · 0:02'],
  [on.prompt('typed after Esc', p2), '⏹ Turn interrupted: Claude stopped without finishing · 1 tool · 0:02'],
])('ends (%#)', (ending, summary) => {
  expect(text(hello, read, ending)).toBe(summary);
});

test('the leading tag alone gives the address', () => {
  expect(addressIn(on.tagged(42, on.tagged(43), ' message_thread_id="9"'))).toEqual({
    chatId: '42',
    topicId: 9,
    messageId: 7,
  });
  expect(addressIn(`look: ${on.tagged(42)}`)).toBeUndefined();
  expect(addressIn('<channel source="telegram" user="a chat_id=1">chat_id="42"')).toBeUndefined();
  expect(addressIn('<channel source="discord" chat_id="42">')).toBeUndefined();
});

describe('turns', () => {
  test('a terminal prompt has no card, and adds nothing to the last one', () => {
    expect(text(on.prompt('typed'), read)).toBe('');
    expect(text(hello, on.stop(), on.prompt('typed', p2), { ...read, ...p2 }, on.stop([], p2))).toBe('☑️ Done · 0:01');
  });

  test('a message sent mid-turn joins, also when it then runs under a new id', () => {
    expect(text(hello, read, hello, on.stop())).toBe('☑️ Done · 1 tool · 0:03');
    expect(text(hello, hello, on.stop(), { ...read, ...p2 })).toContain('Thinking… #1');
  });

  test('a late Stop closes its own card, not the next', () => {
    expect(text(hello, { ...hello, ...p2 }, on.stop())).toBe('☑️ Done · 0:02\n---\n🤔 Thinking… · 0:02');
    expect(text(hello, on.stop([], { prompt_id: 'p0' }))).toContain('Thinking');
  });

  test('work that goes on after a blocked Stop resumes the card, and a straggler does not', () => {
    expect(texts([hello, on.stop(), read], 5000)[0]).toContain('Done');
    expect(texts([hello, on.stop(), read, bash], 5000)[0]).toContain('Thinking… #2');
  });

  test('needs no prompt ids', () => {
    const bare = [hello, read, hello, on.stop(), hello, bash].map((each) => ({ ...each, prompt_id: undefined }));
    expect(text(...bare)).toBe('☑️ Done · 1 tool · 0:03\n---\n🤔 Thinking… #1 · 0:02\n💻 Bash Run tests');
  });

  test('any order of arrival ends in the same summary', () => {
    const inner = { ...bash, agent_id: 'a2' };
    const all = [
      ...inBackground,
      ...[read, on.post(read), on.ask('Read'), on.agentStop('a1')],
      ...[copy, on.agentStart('a2'), inner, on.agentStop('a2'), on.post(copy, { status: 'completed', agentId: 'a2' })],
    ];
    const property = fc.property(fc.shuffledSubarray(all, { minLength: all.length }), (shuffled) => {
      expect(texts(shuffled, 10, 60_000)).toEqual(['☑️ Done · 4 tools · 2 agents · 0:00']);
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });
});

describe('a card shows details only of work that its own chat asked for', () => {
  const friend = on.prompt(on.tagged(43));
  const typed = on.prompt('typed');
  const inAgent = (agent_id: string, more = {}) => ({ ...bash, agent_id, ...more });

  test('each chat that writes gets a card, and they end together', () => {
    expect(texts([hello, read, friend])).toEqual(['🤔 Thinking… #1 · 0:03\n📖 Read config.ts', '🤔 Thinking… · 0:01']);
    expect(texts([hello, read, friend, on.post(read), bash, friend, on.stop()])).toEqual([
      '☑️ Done · 2 tools · 0:06',
      '☑️ Done · 1 tool · 0:04',
    ]);
  });

  test.each([
    ['another chat writes mid-turn', [hello, friend], 2],
    ['the terminal writes mid-turn', [hello, typed], 1],
    ['the chat writes during the terminal’s turn', [typed, hello], 1],
    [
      'only a call is left of the terminal’s turn',
      [on.post(read), on.notice('x'), on.notice('x'), on.notice('x'), hello],
      1,
    ],
    [
      'another chat’s agent reports mid-turn',
      [friend, qa, on.launched(qa, 'a1'), on.stop(['a1']), { ...hello, ...p2 }, on.report('a1', 'p2')],
      1,
    ],
    ['an unknown task reports mid-turn', [hello, on.report('a9', 'p1')], 1],
  ])('none when %s', (_, start, open) => {
    const { prompt_id } = start.at(-1);
    const work = [bash, copy, on.agentStart('a2'), { ...read, tool_use_id: 'r2', agent_id: 'a2' }];
    const all = [...start, ...work.map((each) => ({ ...each, prompt_id }))];
    for (const payloads of [
      all,
      ...(prompt_id === 'p1' && start.length === 2 ? [all.map((each) => ({ ...each, prompt_id: undefined }))] : []),
    ]) {
      const shown = texts(payloads).filter((each) => each.includes('👤'));
      expect(shown.map((each) => each.replace(/^.*\n/, ''))).toEqual(Array(open).fill('📖 Read\n👤 Agent · 0:03'));
    }
  });

  test('the chat’s own second message, agent and shell command take nothing away', () => {
    const shellReport = on.prompt('<task-notification>\n<task-id>x</task-id>\n<tool-use-id>b</tool-use-id>');
    expect(text(hello, hello, qa, on.launched(qa, 'a1'), on.report('a1', 'p1'), bash, shellReport, read)).toContain(
      'config.ts',
    );
  });

  test('an agent keeps them on its own card, also after another chat has written', () => {
    expect(texts([hello, qa, friend, on.launched(qa, 'a1'), inAgent('a1')])).toEqual([
      '🤔 Thinking… #2 · 0:05\n💻 Bash Run tests\n🤖 BG: QA Agent',
      '🤔 Thinking… · 0:03',
    ]);
  });

  test('none of an agent that the terminal started, nor of that agent’s agents', () => {
    const later = { ...hello, ...p2 };
    expect(text(typed, qa, on.launched(qa, 'a1'), on.stop(['a1']), later, inAgent('a1', p2))).toBe(
      '🤔 Thinking… · 0:02',
    );
    const nested = [{ ...copy, ...p2, agent_id: 'a1' }, on.agentStart('a2', p2), inAgent('a2', p2)];
    expect(text(later, ...nested)).not.toMatch(/Copy|Explore|Run tests/);
  });

  test('a queued message that runs later resumes only its own card', () => {
    expect(texts([hello, friend, on.stop(), { ...read, ...p2 }])).toEqual([
      '☑️ Done · 0:02',
      '🤔 Thinking… #1 · 0:03\n📖 Read',
    ]);
  });
});

describe('agents', () => {
  test('a background agent outlasts Stop, and its report goes on in the same card', () => {
    expect(text(...inBackground)).toBe('⏳ Working in the background… #1 · 0:05\n🤖 BG: Research Agent');
    expect(text(...inBackground, on.notice('idle_prompt'))).toContain('🤖');
    expect(text(...inBackground, on.agentStop('a1'))).toBe('🤔 Thinking… #1 · 0:06');
    const reported = [...inBackground, on.agentStop('a1'), on.report('a1', 'p2'), { ...read, ...p2 }];
    expect(text(...reported)).toContain('Thinking… #2');
    expect(text(...reported, on.stop([], p2))).toBe('☑️ Done · 2 tools · 1 agent · 0:08');
  });

  test('it stays on its own card while the next turn runs', () => {
    const next = [...inBackground, { ...hello, ...p2 }, { ...bash, ...p2, agent_id: 'a1' }, on.stop(['a1'], p2)];
    expect(texts(next)).toEqual([expect.stringMatching(/#2.*Run tests.*🤖/s), '☑️ Done · 0:02']);
  });

  test.each([
    ['a report', [on.report('a1', 'p2')]],
    ['a later list without it', [on.prompt('typed', p2), on.stop([], p2)]],
    ['the end of the session', [on.sessionEnd()]],
  ])('with no SubagentStop, it ends on %s', (_, rest) => {
    expect(text(...inBackground, ...rest)).not.toContain('🤖');
  });

  test('older versions: run_in_background, and no id in the response', () => {
    const older = [hello, qa, on.post(qa, 'started'), on.stop([], { background_tasks: undefined })];
    expect(text(...older)).toContain('🤖 BG: QA Agent');
    expect(texts([...older, on.agentStop('a9', { agent_type: undefined })], 1000, 60_000)[0]).toContain('Done');
  });

  test('foreground agents end one by one, and a failed launch at once', () => {
    const both = [hello, copy, research, on.agentStart('a1'), on.agentStart('a2')];
    expect(text(...both).match(/👤/g)).toHaveLength(2);
    expect(text(...both, on.agentStop('a1')).match(/👤 \w+/g)).toEqual(['👤 Research']);
    expect(text(hello, qa, { ...qa, hook_event_name: 'PostToolUseFailure' })).not.toContain('QA');
  });

  test('one that is woken by a message shows again', () => {
    const woken = [...inBackground, on.agentStop('a1'), on.report('a1', 'p2'), on.pre('m', 'SendMessage', {}, p2)];
    expect(text(...woken, on.agentStart('a1', p2))).toContain('🤖 BG: Research Agent');
  });

  test('a hundred fit in one message', () => {
    const many = Array.from({ length: 100 }, (_, n) =>
      on.agentCall(`n${n}`, 'x'.repeat(999), { run_in_background: n > 49 }),
    );
    expect(text(hello, ...many)).toMatch(/^.{1,2000}\+42 more$/s);
  });
});

describe('waiting', () => {
  test.each([
    [[bash, on.ask('Bash')], 'approval'],
    [[on.ask('Bash'), bash], 'approval'],
    [[bash, on.notice('permission_prompt')], 'approval'],
    [[on.pre('k', 'AskUserQuestion'), on.ask('AskUserQuestion'), on.notice('permission_prompt')], 'answer'],
    [[bash, on.ask('Bash'), on.post(bash), on.notice('permission_prompt')], undefined],
    [[bash, on.post(bash), on.ask('Bash')], undefined],
    [[bash, on.ask('Bash'), on.notice('permission_prompt'), read], undefined],
  ])('from events (%#)', (events, expected) => {
    expect(waitingOf(cards([hello, ...events], 600)[0], {})).toBe(expected);
  });

  test('an approval shows in the registry before the tool ends', () => {
    const [card] = cards([hello, bash, on.ask('Bash')]);
    expect(waitingOf(card, { status: 'busy', statusUpdatedAt: 0 })).toBe('approval');
    expect(waitingOf(card, { status: 'busy', statusUpdatedAt: 9000 })).toBeUndefined();
  });
});

test.each([
  [{ isGone: true }, 2, 'exited'],
  [{ status: 'idle', statusUpdatedAt: 1000 }, 2, undefined],
  [{ status: 'idle', statusUpdatedAt: 1000 }, 5, 'idle'],
  [{ status: 'idle', statusUpdatedAt: -9000 }, 30, undefined],
  [{ status: 'busy' }, 86_400, undefined],
  [{}, 3600, undefined],
  [{}, 7300, 'lost'],
])('claude is %j, %i s after the last event: %s', (claude, seconds, expected) => {
  expect(interruptionOf(cards([hello])[0], claude, 0, seconds * 1000)).toBe(expected);
});
