import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { OWNER_ID } from '../support/bot-api.ts';
import { MINUTE, setUp } from '../support/watchdog.ts';

/** A host without systemd, whatever runs the tests. test/systemd has the checks of units. */
async function setUpDoctor() {
  const world = await setUp();
  world.env.PATH = `${dirname(world.writeFile('tools/systemctl', '#!/bin/sh\nexit 1\n', 0o755))}:${world.env.PATH}`;
  const doctor = async (env) => {
    const { code, stdout } = await world.run(['doctor'], env);
    expect(stdout).not.toContain('MadeUp');
    expect(code, stdout).toBe(stdout.includes('PROBLEM') ? 1 : 0);
    return stdout;
  };
  return { world, doctor };
}

const fixFor = (output, finding) => new RegExp(`(?:PROBLEM|advice) .*${finding}.*\n +To fix: (.*)`).exec(output)?.[1];

test('passes a healthy chain, only asks Telegram, and says first when the tick is overdue', async () => {
  const { world, doctor } = await setUpDoctor();
  await world.startSession();
  expect(await doctor()).toMatch(/^PROBLEM +No tick has run/);
  await world.tick();
  const seen = world.api.calls.length;
  expect(await doctor()).toContain('All is well');
  expect(
    world.api.calls
      .slice(seen)
      .map(({ method }) => method)
      .sort(),
  ).toEqual(['getChat', 'getMe', 'getWebhookInfo']);
  world.pass(10 * MINUTE);
  expect(await doctor()).toMatch(/^PROBLEM +The last tick is overdue/);
});

test('names an access.json that is not valid JSON, even when chat_id says whom to tell', async () => {
  const { world, doctor } = await setUpDoctor();
  world.addSession('cc');
  world.addSession('fine');
  world.writeFile('.claude/channels/telegram/access.json', `{"allowFrom":["${OWNER_ID}",]}`);
  world.writeConfig(`chat_id = ${OWNER_ID}`);
  expect((await doctor()).match(/PROBLEM .*access.json.*/g)).toEqual([
    expect.stringContaining('telegram/access.json is not valid JSON'),
  ]);
  expect((await world.run(['status'])).stdout).toContain('telegram/access.json is not valid JSON');
});

test('names tokens, owners, programs, scripts and settings that are wrong', async () => {
  const { world, doctor } = await setUpDoctor();
  const { bot } = world.addSession('cc');
  world.addSession('twin', { bot });
  world.addSession('revoked').bot.revoke();
  world.addSession('far');
  world.writeFile('.claude/channels/telegram-empty/.env', '');
  world.writeFile('.claude/settings.json', '{"enabledPlugins":{"telegram@claude-plugins-official":true}}');
  world.writeConfig('action = "heal"\npath = "/nowhere"\n[sessions.far]\nchat_id = 42');
  const output = await doctor();
  const expected = {
    'cc, twin have the same token': 'BotFather',
    'rejects the token of revoked': 'telegram-revoked/.env',
    'No token can be read for empty': 'TELEGRAM_BOT_TOKEN=',
    'far cannot reach chat 42': '/start',
    'tmux is not installed': 'apt install tmux',
    'steals the poller of cc': '--settings',
  };
  for (const [finding, fix] of Object.entries(expected)) expect(fixFor(output, finding), output).toContain(fix);
  expect(output.match(/start-tg.sh is missing/g)).toHaveLength(1);
  expect(output).toContain(`go to chat ${OWNER_ID}`);
});

test('its commands mend each .env that the plugin misreads, and loose modes', async () => {
  const { world, doctor } = await setUpDoctor();
  const slips = {
    CRLF: 'K=T\r\n',
    quotes: 'K="T"\n',
    export: 'export K=T\n',
    byte: '\uFEFFK=T\n',
    spaces: 'K = T # mine\n',
  };
  const files = Object.entries(slips).map(([name, text]) => {
    const { dir, bot } = world.addSession(name);
    const line = text.replace('T', bot.token).replace('K', 'TELEGRAM_BOT_TOKEN');
    return { name, token: bot.token, file: world.writeFile(join(dir, '.env'), line) };
  });
  chmodSync(files[0].file, 0o644);
  const output = await doctor();
  execFileSync('sh', ['-c', fixFor(output, 'misreads the token')]);
  for (const { name, token, file } of files) {
    expect(output).toMatch(new RegExp(`${file}.* because of .*${name}`));
    expect(readFileSync(file, 'utf8')).toBe(`TELEGRAM_BOT_TOKEN=${token}\n`);
  }
  execFileSync('sh', ['-c', fixFor(output, 'Other users can open')]);
  expect(await doctor()).not.toMatch(/misreads|Other users/);
});

test('an empty host, a session with no owner and a broken configuration are findings', async () => {
  const { world, doctor } = await setUpDoctor();
  expect(fixFor(await doctor(), 'No sessions found')).toContain('claude_config_dir');
  world.addSession('cc', { allowFrom: [] });
  expect(fixFor(await doctor(), 'cc there is nobody to tell')).toContain('chat_id');
  world.writeConfig('action = "reboot"');
  expect((await doctor()).match(/^PROBLEM .*config.toml, line 1: action is "reboot"/gm)).toHaveLength(1);
  world.writeConfig('stat_dir = "/s"');
  expect(fixFor(await doctor(), 'No tick can run: .*line 1: stat_dir')).toContain(world.configFile);
});

test('advice is no failure, names the owner’s script, and what is in order takes one line', async () => {
  const { world, doctor } = await setUpDoctor();
  for (const name of ['cc', 'cc2']) chmodSync(join((await world.startSession(name)).dir, '.env'), 0o644);
  world.writeFile('.claude/settings.json', '{"enabledPlugins":{"telegram@claude-plugins-official":true}}');
  const script = world.writeFile('bin/start-tg.sh', 'tmux new -d claude\n');
  await world.tick();
  const output = await doctor();
  expect(output.match(/^(PROBLEM|advice|ok)/gm)).toEqual(['advice', 'advice', 'ok']);
  expect(output).toContain('cc, cc2 HEALTHY; 2 tokens accepted');
  expect(fixFor(output, 'steals the poller')).toContain(`to the claude command in ${script}`);
});

test('a start that cannot work, and an unreachable Telegram, are said once for all sessions', async () => {
  const { world, doctor } = await setUpDoctor();
  for (const name of ['cc', 'cc2']) world.addSession(name);
  world.writeFile('bin/start-tg.sh', readFileSync('config/start-tg.sh', 'utf8'));
  world.writeConfig('action = "restart"\npath = "/nowhere"');
  world.api.fail({ with: 502 });
  const output = await doctor();
  expect(output.match(/^PROBLEM +A restart of .*/gm)).toEqual([
    expect.stringMatching(/cc, cc2 would fail, because claude/),
  ]);
  expect(output.match(/could not be checked/g)).toHaveLength(1);
});
