import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { readOrEmpty } from '../support/world/processes.ts';
import { isAlive } from '../support/world.ts';
import { createBotWorld, send } from './bot-world.ts';

let at: Awaited<ReturnType<typeof createBotWorld>>;
beforeEach(async () => {
  at = await createBotWorld();
});
afterEach(() => at.world.cleanup());

const after = (args: string[], flag: string) => args[args.indexOf(flag) + 1];
const untilIdle = () => waitFor(() => !existsSync(join(at.world.stateDir, 'bot/task')));

test('/news is acknowledged, and Claude reports for itself to that chat alone', async () => {
  const { world, api, bot, ask, noted } = at;
  const session = world.addSession('cc');
  const allowed = { allow: ['Bash'], deny: ['Read(~/private)'], defaultMode: 'bypassPermissions' };
  const env = { ANTHROPIC_MODEL: 'm', COPY: session.bot.token };
  const usersOwn = { env, permissions: allowed, hooks: {}, enabledPlugins: { 'telegram@x': true } };
  world.writeFile('.claude/settings.json', JSON.stringify(usersOwn));
  const long = 'word '.repeat(2000);
  api.addChat({ id: 666 });
  at.script(
    send('**Searching** a_b <c>'),
    { until: 'go' },
    send('elsewhere', 666),
    send('**rejected**', `${OWNER_ID}`),
    send(long),
    { print: { type: 'result', is_error: false, result: 'stdout' } },
  );
  world.writeConfig('proxy = "http://127.0.0.1:9"\nno_proxy = "127.0.0.1"');
  await at.start({ ALIAS: `x${bot.token}`, TELEGRAM_BOT_TOKEN: '1:a', TELEGRAM_STATE_DIR: session.dir });

  const topic = '--help $& {input} `id`\nsecond line';
  await ask(`/news ${topic}`, /Searching/);
  expect(await ask('/news again')).toMatch(/One task at a time/);
  expect(await ask('/status')).toMatch(/\[cc\].*\/news has been running/s);
  expect(api.callsTo('sendChatAction')[0].args).toEqual({ chat_id: OWNER_ID, action: 'typing' });
  api.fail({ with: 400, method: 'sendMessage', times: 1, description: "Bad Request: can't parse entities" });
  world.writeFile('go', '');
  await untilIdle();

  const [accepted, status, , , plain, ...parts] = at.texts();
  expect([accepted, status, plain]).toEqual([
    expect.stringMatching(/Started \/news/),
    'Searching a_b <c>',
    '**rejected**',
  ]);
  expect(parts.join(' ')).toBe(long.trim());
  expect(api.sent.every(({ chatId }) => chatId === OWNER_ID)).toBe(true);
  expect(noted('answers').map(({ isError }) => isError)).toEqual([false, true, false, false]);

  const [run, second] = noted('runs');
  expect(second).toBeUndefined();
  expect(run.env).toMatchObject({ HTTPS_PROXY: 'http://127.0.0.1:9', NO_PROXY: '127.0.0.1' });
  expect(run.prompt).toContain(`topic: ${topic}\n`);
  expect(run.args).toContain('--strict-mcp-config');
  expect(run.args.join(' ')).not.toMatch(/dangerously|second line/);
  expect(['--tools', '--permission-mode', '--setting-sources'].map((flag) => after(run.args, flag))).toEqual([
    'WebSearch,WebFetch',
    'dontAsk',
    '',
  ]);
  expect(run.settings).toEqual({
    env: { ANTHROPIC_MODEL: 'm' },
    permissions: { deny: allowed.deny },
    disableAllHooks: true,
    autoMemoryEnabled: false,
  });
  for (const secret of [bot.token, session.bot.token, session.dir, 'TELEGRAM_BOT_TOKEN']) {
    expect(JSON.stringify(run)).not.toContain(secret);
  }
});

test('a configured task has its own prompt, tools, folder and timeout', async () => {
  const { world, ask, noted } = at;
  world.writeFile('repo/file', '');
  world.writeConfig(`[bot.tasks.review]
    prompt = "Review {input} with care."
    tools = ["read", "Bash(git log *)"]
    folder = "~/repo"
    [bot.tasks.slow]
    prompt = "Wait."
    timeout = 0.3
    [bot.tasks.lost]
    prompt = "Wait."
    folder = "~/gone"`);
  at.script();
  await at.start({ DEFAULT_TOPIC: 'tides' });
  expect(await ask('/review')).toBe('Write it as: /review <text>');
  await ask('/review https://example.com/1', /failed/);
  await ask('/news', /failed/);
  const [review, news] = noted('runs');
  expect(review.prompt).toContain('Review https://example.com/1 with care.');
  expect(review.cwd).toBe(join(world.home, 'repo'));
  expect(review.args.join(' ')).toContain(
    '--tools Read,Bash --allowedTools mcp__watchdog__send_to_telegram Bash(git log *) --',
  );
  expect(news.prompt).toContain('topic: tides');

  at.script({ until: 'never' });
  expect(await ask('/slow', /failed/)).toMatch(/timed out/);
  expect(noted('runs').some(({ pid }) => isAlive(pid))).toBe(false);
  expect(await ask('/lost', /failed/)).toMatch(/gone does not exist/);
});

test('a run that fails is reported with its cause', async () => {
  const { world, api, ask } = at;
  const result = (fields) => ({ print: { type: 'result', subtype: 'success', ...fields } });
  const cases = [
    [/logged out.*\/login/, result({ is_error: true, result: 'Not logged in · Please run /login' }), { exit: 1 }],
    [/error: Credit balance is too low/, result({ is_error: true, result: 'Credit balance is too low' })],
    [/exit code 3: unknown option/, { stderr: 'unknown option' }, { exit: 3 }],
    [/a line of over 32 MiB/, { shell: 'exec cat /dev/zero' }, { until: 'never' }],
    [/never called send_to_telegram\.$/, result({ result: 'said to nobody' })],
    [/refused WebFetch/, result({ permission_denials: [{ tool_name: 'WebFetch' }] })],
    [/did not start/, { print: { type: 'system', mcp_servers: [{ name: 'watchdog', status: 'failed' }] } }],
    [/last message did not arrive.*only chat/, send('status'), send('report', 1)],
  ] as const;
  await at.start();
  for (const [cause, ...steps] of cases) {
    at.script(...steps);
    expect(await ask('/news', /failed/)).toMatch(cause);
  }
  world.writeFile('.claude/settings.json', '{');
  api.fail({ with: 429, method: 'sendMessage', times: 1 });
  expect(await ask('/news', /failed/)).toMatch(/settings\.json is not valid JSON/);
  expect(at.texts().at(-2)).toMatch(/Started/);
});

test('/cancel, a stop and a crash each end the whole process tree', async () => {
  const { world, bot, ask, hear, noted } = at;
  const orphan = "setsid sh -c 'echo $$ >> ~/children.jsonl; exec sleep 60' &";
  async function startTask(...first) {
    world.writeFile('children.jsonl', '');
    at.script(...first, { shell: orphan }, { shell: 'exec env -i sleep 60' }, { until: 'never' });
    bot.pushMessage('/news');
    await waitFor(() => noted('children').length === 3);
    return [noted('runs').at(-1).pid, ...noted('children')];
  }
  const first = await at.start();
  expect(await ask('/cancel')).toBe('No task or login is running.');
  let pids = await startTask({ ignore: 'SIGTERM' });
  await ask('/cancel', /Cancelled \/news/);
  expect(pids.filter(isAlive)).toEqual([]);

  pids = await startTask();
  first.child.kill('SIGKILL');
  await first.done;
  const [second] = await Promise.all([at.start(), hear(/stopped during \/news/)]);
  expect(pids.filter(isAlive)).toEqual([]);

  pids = await startTask();
  second.child.kill('SIGTERM');
  await second.done;
  expect(at.texts().at(-1)).toMatch(/the bot was stopped/);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(readOrEmpty(join(world.stateDir, 'bot/task/settings.json'))).toBe('');
  expect(noted('runs')).toHaveLength(3);
});

test('a missing claude is named, and a long state folder is no obstacle', async () => {
  const { world, bot, hear } = at;
  world.writeConfig('[bot]\nclaude = "~/later/claude"');
  world.spawn(['bot'], { WATCHDOG_STATE_DIR: join(world.home, 'deep '.repeat(30), 'state') });
  expect(await at.ask('/news', /failed/)).toMatch(/later\/claude could not be started \(ENOENT\)/);
  world.writeFile('later/claude', readOrEmpty(join(world.home, 'tasks-bin/claude')), 0o755);
  at.script(send('arrived'));
  bot.pushMessage('/news');
  await hear(/^arrived$/);
});
