import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../incident/timeline.ts';
import { beginStory } from './story.ts';

const HOUR = 60 * MINUTE;

test.each([
  ['login', {}, 'LOGIN_EXPIRED', /Not logged in.*type \/login/s, ['login']],
  ['login', { text: 'Invalid API key · Fix external API key' }, 'LOGIN_EXPIRED', /replace the key/, undefined],
  ['login', { error: 'oauth_org_not_allowed', text: 'Not allowed' }, 'LOGIN_EXPIRED', /administrator/, ['login']],
  ['billing', {}, 'BILLING_ERROR', /“Credit balance is too low”.*Waiting does not help/s, undefined],
  ['rateLimit', { text: "You've hit your monthly spend limit" }, 'BILLING_ERROR', /raise the limit/, undefined],
  [
    'rateLimit',
    { text: "You're out of usage credits", quotaLimits: { resetsAt: 2e9 } },
    'BILLING_ERROR',
    /add credit/,
    undefined,
  ],
  ['rateLimit', { quotaLimits: { resetsAt: 1e9 } }, 'USAGE_LIMIT', /no reset time/, undefined],
  ['rateLimit', {}, 'USAGE_LIMIT', /would exceed your rate limit.*no reset time/s, undefined],
  ['rateLimit', { text: "You're out of extra usage · resets 3pm (UTC)" }, 'USAGE_LIMIT', /resets at 15:00/, undefined],
  ['rateLimit', { text: "You've hit your Opus limit · resets 3pm (UTC)" }, 'API_ERROR', /\/model.*15:00/, undefined],
  ['rateLimit', { text: 'Temporarily limiting (not your usage limit)' }, 'API_ERROR', /a minute/, ['continue']],
  ['contextFull', {}, 'CONTEXT_FULL', /\/compact.*\/clear/, ['compact', 'clear']],
  ['badImage', {}, 'API_ERROR', /“API Error: 400 Could not process image”.*\/clear/s, ['clear']],
  ['overloaded', {}, 'API_ERROR', /529.*Write again/s, ['continue']],
  ['overloaded', { error: 'constructor', text: 'https://me:hunter2@proxy' }, 'API_ERROR', /secret/, ['continue']],
])('%s %j is %s within a second', async (kind, fields, fault, words, cures) => {
  const { story, cc } = await beginStory();
  cc.transcript.channelPrompt();
  cc.transcript.apiError(kind, fields);
  cc.transcript.turnEnd();
  expect(await story.run(SECOND)).toEqual([`🔴 [cc] ${fault}`]);
  expect([story.last.text, story.last.cures]).toEqual([expect.stringMatching(words), cures]);
  expect(await story.run(10 * MINUTE)).toEqual([]);
});

test.each([
  ['login', 'LOGIN_EXPIRED'],
  ['contextFull', 'CONTEXT_FULL'],
])('%s outlasts compaction, a failed look and a restart, and ends with an answer', async (kind, fault) => {
  const { story, cc } = await beginStory();
  cc.transcript.apiError(kind);
  await story.run();
  cc.transcript.append({ type: 'system', subtype: 'compact_boundary' });
  cc.transcript.prompt('<local-command-stdout>Compacted</local-command-stdout>');
  cc.failure = 'EACCES';
  expect(await story.run(MINUTE)).toEqual([]);
  cc.failure = undefined;
  cc.kill();
  expect(await story.run()).toEqual(['🔴 [cc] CLAUDE_DEAD']);
  cc.start();
  expect(await story.run()).toEqual(['✅ [cc] MCP']);
  cc.transcript.apiError(kind);
  expect(await story.run()).toEqual([]);
  cc.transcript.answer();
  expect(await story.run()).toEqual([`✅ [cc] ${fault}`]);
  expect([story.last.text, story.last.cures]).toEqual([expect.stringContaining('answered again.\n'), undefined]);
});

test('a new conversation ends a full context, but not a logout or a model’s limit', async () => {
  const { story, cc } = await beginStory();
  cc.transcript.apiError('contextFull');
  cc.transcript.apiError('login');
  expect(await story.run()).toEqual(['🔴 [cc] CONTEXT_FULL', '🔴 [cc] LOGIN_EXPIRED']);
  cc.clear();
  expect(await story.run()).toEqual(['✅ [cc] CONTEXT_FULL']);
  expect([story.last.text, story.last.cures]).toEqual([expect.stringContaining('new conversation'), undefined]);
  cc.transcript.apiError('rateLimit', { text: "You've hit your Opus limit" });
  await story.run();
  cc.clear();
  expect(await story.run()).toEqual([]);
});

test('the conversation that a starting claude names before it resumes ends nothing', async () => {
  const { story, cc } = await beginStory();
  const { transcript } = cc;
  transcript.apiError('contextFull');
  await story.run();
  cc.start();
  cc.clear();
  cc.setStatus(undefined);
  await story.look();
  cc.transcript = transcript;
  cc.setStatus('idle');
  expect(await story.run()).toEqual([]);
});

test('an error in the history of a resumed conversation is not told', async () => {
  const { story, cc } = await beginStory();
  cc.clear();
  cc.transcript.apiError('login', { at: story.reading.wall - 24 * HOUR });
  expect(await story.run()).toEqual([]);
});

test('an account is told of once, ends with an answer in any of its sessions, and is told of again', async () => {
  const { story, cc } = await beginStory();
  const [cc2, work] = [story.add('cc2'), Object.assign(story.add('work'), { account: 'another' })];
  cc.transcript.apiError('login');
  expect(await story.run()).toEqual(['🔴 [cc] LOGIN_EXPIRED']);
  cc2.transcript.apiError('login');
  work.transcript.answer();
  expect(await story.run()).toEqual([]);
  cc2.transcript.answer();
  expect(await story.run()).toEqual(['✅ [cc] LOGIN_EXPIRED']);
  expect(story.last.text).toContain('last message in cc got no answer');
  story.casts = [cc];
  delete story.state.memory.sessions.cc2;
  expect(await story.run()).toEqual([]);
  cc.transcript.apiError('login');
  expect(await story.run()).toEqual(['🔴 [cc] LOGIN_EXPIRED']);
});

test('a logout that ends and returns between two ticks is told again', async () => {
  const { story, cc } = await beginStory();
  cc.transcript.apiError('login');
  await story.run();
  cc.transcript.answer();
  cc.transcript.apiError('login');
  expect(await story.run()).toEqual(['🔴 [cc] LOGIN_EXPIRED']);
});

test('a saved login ends a logout, but not a rewrite of its file, nor for a claude with a key of its own', async () => {
  const { story, cc } = await beginStory();
  const keyed = Object.assign(story.add('keyed'), { account: `${story.folder}#1` });
  const save = (expiresAt) => {
    const file = join(story.folder, '.credentials.json');
    writeFileSync(file, JSON.stringify({ claudeAiOauth: { expiresAt } }));
    utimesSync(file, 0, story.reading.wall / SECOND);
  };
  const expiresAt = story.reading.wall + HOUR;
  save(expiresAt);
  for (const { transcript } of [cc, keyed]) transcript.apiError('login');
  await story.run();
  save(expiresAt);
  expect(await story.run()).toEqual([]);
  save(expiresAt + HOUR);
  expect(await story.run()).toEqual(['✅ [cc] LOGIN_EXPIRED']);
  expect(story.last).toMatchObject({ text: expect.stringContaining('logged in again'), cures: ['continue'] });
  keyed.transcript.prompt('<local-command-stdout>Login successful</local-command-stdout>');
  expect(await story.run()).toEqual(['✅ [keyed] LOGIN_EXPIRED']);
});

test('a limit gives its reset time in the owner’s zone, ends then, and is not mentioned afterwards', async () => {
  const { story, cc } = await beginStory({ timezone: 'Asia/Hong_Kong' });
  const cc2 = story.add('cc2');
  cc2.transcript.apiError('rateLimit');
  cc.transcript.apiError('rateLimit', { text: "You've hit your limit · resets 8pm (Asia/Hong_Kong)" });
  expect(await story.run(15 * MINUTE)).toEqual(['🔴 [cc] USAGE_LIMIT']);
  expect(story.last.text).toContain('It resets at 20:00;');
  expect(await story.run(5 * MINUTE)).toEqual(['✅ [cc] USAGE_LIMIT']);
  expect(story.last).toMatchObject({ text: expect.stringMatching(/has reset.*cc, cc2/), cures: ['continue'] });
  cc.poller = undefined;
  await story.run();
  cc.reconnect();
  expect(await story.run()).toEqual(['✅ [cc] MCP']);
  expect(story.last.text).not.toContain('limit');
});

test('an old overload hides no other error, nor its own return hours later', async () => {
  const { story, cc } = await beginStory();
  const told = async (kind, fields, after = 0) => {
    story.wait(after);
    cc.transcript.apiError(kind, fields);
    return (await story.run()).join();
  };
  expect(await told('overloaded')).toBe('🔴 [cc] API_ERROR');
  expect(await told('overloaded')).toBe('');
  expect(await told('overloaded', {}, 2 * HOUR)).toBe('🔴 [cc] API_ERROR');
  expect(await told('overloaded', { text: 'Request timed out' })).toBe('🔴 [cc] API_ERROR');
  expect(await told('billing')).toBe('🔴 [cc] BILLING_ERROR');
});

test('a refusal that returns on the next message needs /clear, which is said once', async () => {
  const { story, cc } = await beginStory();
  cc.transcript.apiError('badImage');
  await story.run();
  cc.transcript.apiError('badImage');
  expect(await story.run()).toEqual(['🔴 [cc] API_ERROR']);
  expect(story.last.botText).toMatch(/Every message fails.*\/type cc \/clear/s);
  cc.transcript.apiError('badImage');
  expect(await story.run()).toEqual([]);
});

test.each([
  ['billing_error', 'Credit balance is too low', 'API_ERROR'],
  ['rate_limit', "You've hit your Opus limit", 'USAGE_LIMIT'],
])('a %s that release 0.1 stored keeps the name that it was told under', async (kind, text, fault) => {
  const { story, cc } = await beginStory();
  const error = { kind, text, wall: story.reading.wall };
  story.state.memory.sessions.cc = { conversation: { file: cc.transcript.path, offset: 0, queuedWall: [], error } };
  expect(await story.run()).toEqual([`🔴 [cc] ${fault}`]);
  cc.clear();
  expect(await story.run()).toEqual([]);
  cc.transcript.answer();
  expect(await story.run()).toEqual([`✅ [cc] ${fault}`]);
});
