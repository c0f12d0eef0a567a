import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { Chat } from '../../src/bot/chat.ts';
import { Login } from '../../src/bot/login.ts';
import { findSessions } from '../../src/config/sessions.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { isAlive } from '../support/world.ts';
import { createBotWorld } from './bot-world.ts';

let at: Awaited<ReturnType<typeof createBotWorld>>;
beforeEach(async () => {
  at = await createBotWorld();
});
afterEach(() => at.world.cleanup());

const leftRunning = () => at.noted('logins').flatMap(({ pids }) => pids.filter(isAlive));

test('/login sends the address, takes the code from the next message and deletes it', async () => {
  const { world, bot, ask } = at;
  world.addSession('cc');
  const { output } = await at.start();
  expect(await ask('/login')).toMatch(/\nhttps:\/\/login\.example\/authorize\?id_token=made-up-value&state=1$/);
  expect(await ask('what code?')).toMatch(/waiting for its code/);
  expect(await ask('good#code', /./, { forward_origin: { type: 'hidden_user' } })).toMatch(/waiting for its code/);
  const kept = bot.received.get(OWNER_ID).size;
  expect(await ask('half')).toMatch(/The code is incomplete\.\nSend the code again/);
  expect(await ask('bad#code')).toBe('Not logged in: The code … was refused.\nTo try again: /login cc');
  expect(bot.received.get(OWNER_ID).size).toBe(kept);

  await ask('/login cc', /https/);
  expect(await ask('good#code')).toMatch(/^Logged in/);
  expect(await ask('hello')).toMatch(/only take commands/);
  expect(leftRunning()).toEqual([]);
  const book = join(world.stateDir, `bot/orders-${bot.id}.db`);
  expect(output.stderr + readFileSync(book)).not.toContain('#code');
  expect(JSON.stringify(at.noted('logins'))).not.toContain(bot.token);
});

test('a new login, /cancel and a crash each leave no process behind', async () => {
  at.world.addSession('cc');
  const first = await at.start();
  await at.ask('/login', /https/);
  await at.ask('/login', /https/);
  expect(leftRunning()).toEqual(at.noted('logins')[1].pids);
  expect(await at.ask('/cancel')).toBe('The login of cc was cancelled.');
  expect(leftRunning()).toEqual([]);

  await at.ask('/login', /https/);
  first.child.kill('SIGKILL');
  await first.done;
  await Promise.all([at.start(), at.hear(/stopped during \/login/)]);
  expect(leftRunning()).toEqual([]);
});

test('a login goes to the session’s own claude and account, and times out', async () => {
  const { world, bot } = at;
  const launch = {
    flags: [],
    server: 'x',
    executable: join(world.home, 'tasks-bin/claude'),
    claudeConfigDir: join(world.home, 'second-account'),
  };
  world.addSession('cc');
  world.writeFile(
    join(world.stateDir, 'mcp-watchdog-launches.json'),
    JSON.stringify({ version: 1, sessions: { cc: launch } }),
  );
  const settings = loadSettings(world.env);
  const chat = new Chat({ api: settings, token: bot.token }, { chatId: OWNER_ID });
  const login = new Login({ folder: world.stateDir, claude: '/not/this/one' }, 0);
  expect(await login.run(findSessions(settings)[0], chat, OWNER_ID)).toMatch(/took too long/);
  expect(at.noted('logins')[0].env.CLAUDE_CONFIG_DIR).toBe(launch.claudeConfigDir);
  expect(leftRunning()).toEqual([]);
});

test('the alert of a logout has a Log in button, which uses the environment of the running session', async () => {
  const { world, press } = at;
  const PATH = `${world.home}/own-bin:${world.env.PATH}`;
  const wrapper = `[ "$1" = auth ] && NODE_OPTIONS= exec ~/tasks-bin/claude "$@"\nexec ${world.standInDir}/bin/claude "$@"`;
  world.writeFile('own-bin/claude', `#!/bin/sh\n${wrapper}`, 0o755);
  const env = { PATH, HTTPS_PROXY: 'http://127.0.0.1:9', NO_PROXY: '127.0.0.1', ANTHROPIC_API_KEY: 'made-up' };
  const [cc] = await Promise.all([world.startSession('cc', { env }), at.start()]);
  cc.transcript.apiError('login');
  const alert = await at.alert();
  expect(alert.text).toContain('/login cc');
  expect((await press(alert, 'Log in')).text).toContain('https://login.example/');
  expect(at.noted('logins')[0].env).toMatchObject(env);
  expect(await at.ask('good#code')).toMatch(/^Logged in.*started with ANTHROPIC_API_KEY/s);
});
