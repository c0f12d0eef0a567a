import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { readProcess } from '../../src/system/process.ts';
import { readLaunches } from '../../src/watchdog/store/launches.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { setUp } from '../support/watchdog.ts';
import { signal } from '../support/world.ts';
import { readFixture, restore } from './fixtures.ts';

// What stood when the state was written:
//   cc      CLAUDE_DEAD, told, and just restarted
//   login1  LOGIN_EXPIRED, told
//   login2  the same, covered by the alert of login1
//   both    API_ERROR and then PLUGIN_DEAD, both told, after an earlier incident that has ended
//   dialog  NEEDS_INPUT, told
//   unsent  CLAUDE_DEAD, with its alert still in the outbox
//   paused  CLAUDE_DEAD, during a pause of two hours
const NAMES = ['cc', 'login1', 'login2', 'both', 'dialog', 'unsent', 'paused'];
const stored = JSON.parse(readFixture('watchdog/mcp-watchdog-state.json'));

async function withFolders() {
  const world = await setUp();
  const sessions = Object.fromEntries(NAMES.map((name) => [name, world.addSession(name)]));
  restore(world, 'config.toml', world.configFile);
  /** As if the last tick of the old release had just ended. Returns how far the stored times were moved. */
  const upgrade = () => {
    const shift = Date.now() - stored.clock.wall;
    restore(world, 'watchdog', world.stateDir, shift);
    world.editState(({ clock }) => {
      clock.bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
      clock.uptime = Math.round(Number.parseFloat(readFileSync('/proc/uptime', 'utf8')) * 1000);
      clock.awake = Number(process.hrtime.bigint() / 1_000_000n);
    });
    return shift;
  };
  /** The opening of each notice, such as "🔴 [cc]". One message can hold several. */
  const notices = (icon: string) =>
    (
      world
        .texts()
        .join('\n')
        .match(new RegExp(`^${icon} \\[\\w+\\]`, 'gmu')) ?? []
    ).sort();
  return { world, sessions, upgrade, notices, restarts: world.useScript() };
}

const identify = (pid: number) => ({ pid, start: readProcess(pid).start });

test('an incident that is open at the upgrade is not told again, and gets its ✅', { timeout: 90_000 }, async () => {
  const { world, sessions, upgrade, notices, restarts } = await withFolders();
  const { cc, login1, login2, both, dialog, unsent } = sessions;
  const running = [login1, login2, both, dialog];
  for (const session of running) {
    const { file } = stored.memory.sessions[session.name].conversation;
    const args = ['--channels', 'plugin:telegram@claude-plugins-official', '--resume', /([\w-]+)\.jsonl/.exec(file)[1]];
    world.writeFile(file.replace('/home/alice/', '').replace('-home-alice', world.home.replace(/[^a-z\d]/gi, '-')), '');
    await session.start({ tmux: session === both, args });
  }
  const pollers = running.map(({ pollerPid }) => identify(pollerPid));
  await signal(both.pollerPid, 'SIGKILL');
  const errorAge = stored.clock.wall - stored.memory.sessions.login1.conversation.error.wall;
  await waitFor(() => Date.now() - dialog.claude.at > errorAge);

  const shift = upgrade();
  dialog.setStatus('waiting', { at: stored.memory.sessions.dialog.waiting.stamp + shift });
  world.editState(({ memory }) => {
    for (const [index, { name, claude, transcript }] of running.entries()) {
      const own = memory.sessions[name];
      const { error } = own.conversation;
      if (error) transcript.apiError(name === 'both' ? 'overloaded' : 'login', { at: error.wall });
      Object.assign(own.claude, identify(claude.pid));
      Object.assign(own, { poller: pollers[index], mcpLog: claude.mcpLog });
      own.conversation.offset = statSync(transcript.path).size;
    }
  });
  expect(await world.tick(3)).not.toContain('corrupt');
  expect([notices('🔴'), notices('✅'), restarts()]).toEqual([['🔴 [unsent]'], [], []]);
  expect(world.api.sent).toHaveLength(1);

  await both.sendKeys('/mcp reconnect plugin:telegram:telegram');
  await waitFor(async () => (await both.screen()).includes('plugin:telegram:telegram'));
  await both.sendKeys('Enter');
  await Promise.all([cc.start(), unsent.start(), both.waitUntilPolling()]);
  dialog.setStatus('idle');
  for (const { transcript } of running) transcript.answer();
  await waitFor(async () => (await world.tick()) !== undefined && notices('✅').length >= 6);
  await world.tick();
  expect(notices('✅')).toEqual(['both', 'both', 'cc', 'dialog', 'login1', 'unsent'].map((name) => `✅ [${name}]`));
  expect([notices('🔴'), NAMES.filter(world.hasMarker)]).toEqual([['🔴 [unsent]'], []]);
});

test('with the state lost, the markers keep what was told and what is paused', async () => {
  const { world, upgrade, notices, restarts } = await withFolders();
  upgrade();
  rmSync(world.stateFile);
  await world.tick(2);
  // No session runs, which is news for all but cc.
  expect(notices('🔴')).toEqual(['both', 'dialog', 'login1', 'login2', 'unsent'].map((name) => `🔴 [${name}]`));
  expect(restarts()).toEqual([]);
});

test('the history and the launches open', async () => {
  const { world, upgrade } = await withFolders();
  upgrade();
  const { stdout } = await world.run(['history', 'both', '--json']);
  expect(stdout).toContain(JSON.parse(readFixture('watchdog/mcp-watchdog-history.jsonl')).detail);
  const launches = readLaunches(world.stateDir);
  const { flags, conversation } = JSON.parse(readFixture('watchdog/mcp-watchdog-launches.json')).sessions.cc;
  expect(Object.keys(launches).sort()).toEqual(NAMES.toSorted());
  expect(launches.cc).toMatchObject({ flags, conversation, cwd: join(world.home, 'work/cc') });
});

test('the configuration keeps its meaning', async () => {
  const { world } = await withFolders();
  const settings = loadSettings({ HOME: world.home });
  expect(settings.problem).toBeUndefined();
  expect(settings).toMatchObject({
    startup_grace: 0,
    disable: ['LOW_MEMORY'],
    remind_every: 7_200_000,
    telegram_api: world.api.url,
    chat_id: `${OWNER_ID}`,
    state_dir: world.stateDir,
    path: '/usr/local/bin:/usr/bin:/bin',
    sessions: { cc: { action: 'restart' } },
    bot: { tasks: { summarize: { prompt: 'Summarize {input}', tools: ['WebFetch'] } } },
  });
});

test('the guard’s own send command works with the stored credentials', async () => {
  const { world, upgrade } = await withFolders();
  upgrade();
  const [send] = /send\(\) \{.*\}/.exec(readFileSync('systemd/mcp-watchdog-guard.service', 'utf8'));
  await execa('sh', ['-c', `${send}; text=Hello; send`], { cwd: world.stateDir, env: world.env, extendEnv: false });
  expect(world.api.sent).toMatchObject([{ chatId: OWNER_ID, text: 'Hello' }]);
});
