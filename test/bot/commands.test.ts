import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { waitForLock } from '../../src/system/lock.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { readOrEmpty } from '../support/world/processes.ts';
import { createBotWorld } from './bot-world.ts';

let at: Awaited<ReturnType<typeof createBotWorld>>;
beforeEach(async () => {
  at = await createBotWorld();
});
afterEach(() => at.world.cleanup());

const GROUP = -1_001_234_567_890;
const starts = () => readOrEmpty(join(at.world.home, 'starts'));
const writeStartScript = (more = '') => at.world.writeFile('bin/start-tg.sh', `echo "$1" >> ~/starts\n${more}`);

test('the commands do what the CLI does, as people type them on a phone', async () => {
  const { world, bot, api, ask } = at;
  const cc = await world.startSession('cc');
  world.addSession('cc2');
  writeStartScript();
  await at.start();

  expect(await ask('/Status')).toMatch(/No tick has run.*🟢 \[cc\] HEALTHY, idle\n. \[cc2\] (CLAUDE_DEAD|STARTING)/su);
  expect(await ask('/pause  CC2 1h 30m')).toMatch(/^Paused cc2 until/);
  const { sessions } = JSON.parse((await world.run(['status', '--json'])).stdout);
  expect(sessions[0].pausedUntil).toBeUndefined();
  expect((Date.parse(sessions[1].pausedUntil) - Date.now()) / 60_000).toBeCloseTo(90, 0);
  expect(await ask('/pause 2h')).toMatch(/^Paused all sessions/);
  expect(await ask('/pause cc soon')).toMatch(/"soon" is not a duration/);
  expect(await ask('/pause cc3')).toMatch(/no session "cc3"/);
  expect(await ask('/resume')).toMatch(/^Resumed all/);
  expect(await ask('/history cc 30d')).toMatch(/No incidents in the last 30 d.*\[cc\] uptime/s);

  cc.setStatus('busy');
  expect(await ask('/restart')).toMatch(/Sessions: cc, cc2/);
  expect(await ask('/restart cc')).toMatch(/Did not restart cc.*anyway: \/restart cc force$/s);
  expect(await ask('/restart cc New')).toMatch(/anyway: \/restart cc new force$/);
  expect(starts()).toBe('');
  expect(await ask('/restart [cc] —force')).toMatch(/^Restarted cc/);
  expect(starts()).toBe('cc\n');

  expect(await ask('/stats')).toMatch(/Did you mean "\/status"/);
  expect(await ask('hello')).toMatch(/only take commands/);
  const help = await ask('/help');
  const names = bot.commands.map(({ command }) => command);
  expect(names).toEqual(
    'status screen type restart login pause resume history logs doctor cancel help news'.split(' '),
  );
  for (const name of names) expect(help).toContain(`/${name}`);
  expect(api.callsTo('setMyCommands', bot.token).map(({ args }) => args.scope)).toEqual([
    { type: 'chat', chat_id: OWNER_ID },
  ]);
});

test('only an owner is obeyed, by sender, and nobody else hears a thing', async () => {
  const { world, bot, api, ask } = at;
  world.writeConfig('[bot]\nowners = [555]');
  api.addChat({ id: GROUP, topics: [7] });
  const { output } = await at.start({ WATCHDOG_CHAT_ID: `${GROUP}` });
  for (const text of ['/start', '/status', '/pause', '/news x', 'hello']) {
    bot.pushMessage(text, { fromId: 666 });
    bot.pushMessage(text, { fromId: 666, chatId: GROUP });
  }
  bot.pushMessage('/pause@another_bot', { fromId: 555, chatId: GROUP });
  bot.pushMessage('just talking', { fromId: 555, chatId: GROUP });
  await ask(`/help@${bot.username}`, /./, { fromId: 555, chatId: GROUP, is_topic_message: true, message_thread_id: 7 });
  bot.pushCallback('1:pause:a:b', bot.sent[0], 666);
  expect(await ask('/pause', /./, { fromId: 555, forward_origin: { type: 'hidden_user' } })).toMatch(/forwarded/);

  expect(bot.sent.map(({ chatId, threadId }) => [chatId, threadId])).toEqual([
    [GROUP, 7],
    [555, undefined],
  ]);
  expect(api.callsTo('answerCallbackQuery')).toEqual([]);
  expect(JSON.stringify(api.calls.map(({ args }) => [args.chat_id, args.scope]))).not.toContain('666');
  expect(output.stderr.match(/ignoring user 666/g)).toHaveLength(1);
});

test('a crash repeats nothing and loses nothing, and an old command is not run', async () => {
  const { world, bot, api, ask, hear } = at;
  world.addSession('cc');
  writeStartScript('sleep 20');
  const first = await at.start();
  bot.pushMessage('/restart cc force');
  bot.pushMessage('/pause cc');
  await waitFor(starts);
  expect(await ask('/status')).toContain('[cc]');
  first.child.kill('SIGKILL');
  await first.done;

  bot.pushMessage('/restart cc force', { date: Math.floor(Date.now() / 1000) - 6 * 60 });
  api.fail({ with: 502, method: 'sendMessage', times: 1 });
  const answers = [
    /stopped during \/restart cc force/,
    /^Paused cc/,
    /Did not run \/restart cc force: it waited 6 min/,
  ];
  await Promise.all([...answers.map((pattern) => hear(pattern)), at.start()]);
  expect(starts()).toBe('cc\n');
});

test('changes wait for a tick in the order given, and /status does not wait', async () => {
  const { world, bot, ask, hear } = at;
  world.addSession('cc');
  const running = await at.start();
  const unlock = await waitForLock(world.stateDir, 'state', 1000);
  for (const text of ['/pause', '/resume', '/pause cc', '/resume cc']) bot.pushMessage(text);
  expect(await ask('/status')).toContain('[cc]');
  unlock();
  await hear(/Resumed cc/);
  expect(await ask('/status', /\[cc\]/)).not.toContain('Paused');

  expect((await world.run(['bot'])).stderr).toMatch(/already running/);
  await waitFor(() => readFileSync(join(world.stateDir, 'bot/last_sid'), 'utf8'));
  running.child.kill('SIGTERM');
  expect((await running.done).code).toBe(0);
  expect(readOrEmpty(join(world.stateDir, 'bot/bot.pid'))).toBe('');
});

test('a session’s token is never polled', async () => {
  const { world, api } = at;
  const { bot } = world.addSession('cc');
  world.writeConfig('[sessions.cc]\nignore = true');
  const { code, stderr } = await world.run(['bot'], { WATCHDOG_BOT_TOKEN: bot.token });
  expect([code, api.calls]).toEqual([1, []]);
  expect(stderr).toMatch(/the bot of the session "cc"/);
});

test('/status names a running session that is not watched', async () => {
  const { world } = at;
  const dir = join(world.home, 'shop/.telegram');
  world.writeFile(join(dir, '.env'), `TELEGRAM_BOT_TOKEN=${world.api.addBot().token}`);
  const env = { ...world.env, TELEGRAM_STATE_DIR: dir };
  spawn('claude', ['--channels', 'plugin:telegram@claude-plugins-official'], { env, stdio: 'ignore' });
  await Promise.all([at.start(), waitFor(() => readOrEmpty(join(dir, 'bot.pid')))]);
  expect(await at.ask('/status')).toContain(`in ${dir}, which is not watched`);
});
