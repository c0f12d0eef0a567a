import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PACKAGE } from './box.ts';
import { bootWithSession, SCOPES } from './fixture.ts';

const DIRS = { user: '/home/alice/.config/systemd/user', system: '/etc/systemd/system' };
const asOwnerOf = (box, scope, script) => box.sh(script, scope === 'user' ? 'user' : 'root');
const timers = (box) =>
  Promise.all(
    SCOPES.map((scope) => asOwnerOf(box, scope, `systemctl --${scope} show -P ActiveState mcp-watchdog.timer`)),
  );
const files = (box) => box.root('find /home/alice /etc/systemd/system -type f,l ! -path "*/.c[la]*" | sort');

function writeByHand(box, scope) {
  return asOwnerOf(
    box,
    scope,
    `mkdir -p ${DIRS[scope]}/mcp-watchdog.service.d; cd ${DIRS[scope]}
    printf '[Timer]\\nOnCalendar=minutely\\n[Install]\\nWantedBy=timers.target\\n' > mcp-watchdog.timer
    printf '[Service]\\nType=oneshot\\nEnvironment=WATCHDOG_ACTION=restart\\nExecStart=/bin/true mine\\n' > mcp-watchdog.service
    echo 'MCP_STALE_THRESHOLD="15 min"' > /tmp/${scope}.env
    printf '[Service]\\nEnvironmentFile=/tmp/${scope}.env\\nExecStart=\\nExecStart=/bin/true override\\n' > mcp-watchdog.service.d/mine.conf
    systemctl --${scope} enable --now mcp-watchdog.timer`,
  );
}

describe.each(SCOPES)('install of %s units', (scope) => {
  test('can be repeated, satisfies systemd and doctor, and is undone by uninstall', async () => {
    const box = await bootWithSession({ scope });
    const before = await files(box);
    expect(await box.install('--dry-run --hooks')).toContain(`Would write ${box.unitDir}/mcp-watchdog.timer`);
    expect(await files(box)).toBe(before);

    await box.manage(
      `MCP_STALE_THRESHOLD=900 mcp-watchdog install --hooks --action heal ${scope === 'system' ? '--system' : ''}`,
    );
    const [installed, config] = [await files(box), await box.sh(`cat ${box.configFile}`)];
    for (let again = 0; again < 4; again++) await box.install();
    expect([await files(box), await box.sh(`cat ${box.configFile}`)]).toEqual([installed, config]);
    expect(config).toMatch(/mcp_stale_threshold = "900"/);
    expect(config).toMatch(/path = "\/tmp\/world-\w+\/stand-in\/bin:/);
    expect(await box.sh(`stat -c %a ${box.configFile} ${box.stateDir}`)).toBe('600\n700');
    expect(await box.root(`find ${box.home} ! -user alice -o ! -group alice`)).toBe('');
    expect(await box.root(`cat ${box.unitDir}/mcp-watchdog*`)).not.toMatch(/MadeUp|STALE|ACTION|TELEGRAM_API/);
    expect(
      await box.manage(`systemd-analyze --${scope} verify --recursive-errors=no ${box.unitDir}/mcp-watchdog*`),
    ).toBe('');
    expect(await box.manage('mcp-watchdog doctor')).toContain('All is well');

    await box.manage('node ~alice/.local/share/mcp-watchdog/dist/mcp-watchdog.cjs uninstall');
    expect(await timers(box)).toEqual(['inactive', 'inactive']);
    expect(await box.sh('systemctl --user list-units --all --no-legend "mcp-watchdog*"')).toBe('');
    expect(await files(box)).not.toMatch(/systemd.*mcp-watchdog|share\/mcp-watchdog|curlrc/);
    expect(await box.root('find /dev/shm /home/alice -path "/dev/shm/*" -type f -o -name "last-good*"')).toBe('');
    expect(await box.sh('cat .claude/settings.json')).not.toContain('mcp-watchdog');
    expect(await box.sent()).toEqual([]);
  });

  test('replaces a hand-written timer, which uninstall puts back', async () => {
    const box = await bootWithSession({ scope });
    await writeByHand(box, scope);
    expect(await box.install()).toContain('Carried over from your own unit: WATCHDOG_ACTION, MCP_STALE_THRESHOLD.');
    expect(await box.sh(`cat ${box.configFile}`)).toMatch(/action = "restart"\nmcp_stale_threshold = "15 min"/);
    expect(await box.root(`cat ${box.unitDir}/mcp-watchdog.service.before-mcp-watchdog`)).toContain('/bin/true mine');
    expect(await box.systemctl('show -P ExecStart mcp-watchdog.service')).toContain('tick --recheck');

    await box.manage(`echo '# my edit' >> ${box.unitDir}/mcp-watchdog.timer`);
    await box.install();
    expect(await box.root(`cat ${box.unitDir}/mcp-watchdog.timer.edited`)).toContain('# my edit');

    await box.manage('mcp-watchdog uninstall');
    expect(await box.systemctl('show -P ExecStart mcp-watchdog.service')).toContain('/bin/true override');
    expect(await timers(box)).toEqual(['inactive', 'inactive']);
  });
});

test('install never leaves a timer running in both scopes', async () => {
  const box = await bootWithSession({ scope: 'system' });
  await writeByHand(box, 'system');
  await box.root('chmod 600 /etc/systemd/system/mcp-watchdog.service');
  expect(await box.attempt('mcp-watchdog install')).toEqual({
    code: 1,
    output: expect.stringContaining('sudo systemctl disable --now mcp-watchdog.timer'),
  });
  expect(await timers(box)).toEqual(['inactive', 'active']);

  await writeByHand(box, 'user');
  expect((await box.attempt('mcp-watchdog doctor')).output).toContain('Both the system and alice');
  await box.manage('mcp-watchdog install');
  expect(await timers(box)).toEqual(['inactive', 'active']);

  await box.manage('mcp-watchdog uninstall');
  await box.sh('mcp-watchdog install');
  expect(await timers(box)).toEqual(['active', 'inactive']);
  await box.install();
  expect(await timers(box)).toEqual(['inactive', 'active']);
  expect((await box.attempt('mcp-watchdog install --system --user bob', 'root')).output).toContain(
    'watches the sessions of alice',
  );
});

test('under sudo, install makes the caller linger, from a package that only root can read', async () => {
  const box = await bootWithSession({ user: 'bob' });
  expect(await box.attempt('mcp-watchdog install')).toEqual({
    code: 1,
    output: expect.stringContaining('sudo loginctl enable-linger bob'),
  });
  await box.inside(({ world }) => void world.addSession('spare'));
  await box.root(`mv ${PACKAGE} /root/npx; chmod 700 /root`);
  const output = await box.root(
    `SUDO_USER=bob WATCHDOG_TELEGRAM_API=${box.env.WATCHDOG_TELEGRAM_API} /root/npx/dist/mcp-watchdog.cjs install`,
  );
  expect(output).toMatch(/Sessions of bob:\n {2}cc: HEALTHY.*\n {2}spare: (not running|STARTING)/);
  expect(await box.root('loginctl show-user bob -P Linger; find /home/bob ! -user bob')).toBe('yes');
  expect(await box.sh('.local/bin/mcp-watchdog status')).toMatch(/^SESSION/);
});

test("what an install from a clone tells the user to type works, though neither their PATH nor sudo's has the command", async () => {
  const box = await bootWithSession({ scope: 'system' });
  await box.root(`mv ${PACKAGE} '/opt/a clone'; rm /usr/local/bin/mcp-watchdog`);
  const fromClone = (args) => box.attempt(`node '/opt/a clone/dist/mcp-watchdog.cjs' ${args}`);
  const sudo = ({ output }) =>
    box.manage(`PATH=/usr/sbin:/usr/bin; env ${/(?:Run|To fix): sudo (.*)/.exec(output)[1]}`);
  const output = await sudo(await fromClone('install --system'));
  expect(await box.sh(`${/export PATH=.*/.exec(output)[0]}; mcp-watchdog status`)).toMatch(/^SESSION/);

  await box.inside(({ sessions, signal }) => signal(sessions.cc.pollerPid, 'SIGKILL'));
  await box.sh(/restart it: (.*)/.exec(await box.message('PLUGIN_DEAD'))[1]);
  await box.tick();
  await box.message('✅ [cc]');

  await box.root(`rm ${box.unitDir}/*guard.service; systemctl daemon-reload`);
  await sudo(await fromClone('doctor'));
  expect((await fromClone('doctor')).output).toContain('All is well');
  await sudo(await fromClone('uninstall'));
  expect(await timers(box)).toEqual(['inactive', 'inactive']);
});

test('units and commands agree on folders that variables name, whatever characters those hold', async () => {
  const box = await bootWithSession();
  const odd = `/home/alice/a "b" 100%h $HOME \\ é`;
  await box.sh(`XDG_STATE_HOME='${odd}' XDG_CONFIG_HOME='${odd}/c' mcp-watchdog install`);
  expect(await box.sh(`ls '${odd}/mcp-watchdog'`)).toContain('guard.curlrc');
  expect(await box.sh('mcp-watchdog doctor')).toContain('All is well');
  // A kill leaves bot.pid as it is, so only the wake file in that folder can start the tick.
  await box.silenceTimer();
  await box.settle();
  await box.inside(({ sessions, signal }) => signal(sessions.cc.pollerPid, 'SIGKILL'));
  await box.message('PLUGIN_DEAD');
  await box.sh('mv .local/share/mcp-watchdog moved');
  await box.tick();
  await box.message('moved or deleted');
});

test('doctor finds what is wrong with the units, and its fixes work', async () => {
  const box = await bootWithSession();
  const cases = [
    ['mcp-watchdog.timer is not installed', () => {}],
    ['mcp-watchdog.timer is not enabled', () => box.systemctl('disable --now mcp-watchdog.timer')],
    ['mcp-watchdog.path is not running', () => box.systemctl('stop mcp-watchdog.path')],
    ['mcp-watchdog.cjs, which is gone', () => box.sh('rm -r .local/share/mcp-watchdog')],
    ['does not watch .*telegram-cc2/bot.pid', () => box.startSession('cc2'), 0],
    [
      'not loaded mcp-watchdog-guard.service',
      () => box.sh(`rm ${box.unitDir}/*guard.service; systemctl --user daemon-reload`),
    ],
  ];
  for (const [finding, harm, exitCode = 1] of cases) {
    await harm();
    const { code, output } = await box.attempt('mcp-watchdog doctor');
    const fix = new RegExp(`(?:PROBLEM|advice) .*${finding}.*\n +To fix: (.*)`).exec(output)?.[1];
    expect({ code, fix }, output).toEqual({ code: exitCode, fix: expect.any(String) });
    await box.sh(fix);
  }
  expect(await box.sh('mcp-watchdog doctor')).toContain('All is well');
  await box.root('rm /var/lib/systemd/linger/alice');
  expect((await box.attempt('mcp-watchdog doctor')).output).toContain('sudo loginctl enable-linger alice');
});

test.each(SCOPES)('install --bot runs the bot as a %s unit, from the copy, and watches it', async (scope) => {
  const box = await bootWithSession({ scope });
  const token = await box.inside(({ api }) => api.addBot().token);
  await box.manage(`WATCHDOG_BOT_TOKEN=${token} mcp-watchdog install --bot ${scope === 'system' ? '--system' : ''}`);
  expect(await box.install()).toMatch(/ bot: HEALTHY; action notify/);
  await box.inside(({ api }, token) => api.bots.get(token).pushMessage('/status'), token);
  await box.message('cc');
  expect(await box.manage('mcp-watchdog doctor')).toContain('All is well');

  await box.systemctl('kill --signal=KILL mcp-watchdog-bot.service');
  await box.message('🔴 [bot] PLUGIN_DEAD');
  await box.message('✅ [bot]');
  await box.manage('mcp-watchdog uninstall --bot');
  await box.tick();
  expect(await box.manage('mcp-watchdog doctor')).toContain('All is well');
  expect(await box.sent()).toHaveLength(3);
  expect(await box.systemctl('show -P ActiveState mcp-watchdog-bot.service')).toBe('inactive');
  expect(await box.sh(`cat ${box.configFile}`)).not.toContain('sessions.bot');
});

test.each(SCOPES)('%s units come up by themselves when their systemd starts', async (scope) => {
  const box = await bootWithSession({ scope });
  await box.install();
  await box.systemctl('stop mcp-watchdog.timer');
  // The box cannot reboot, so the system starts the target that a boot would.
  await box.root(
    scope === 'user'
      ? 'systemctl restart user@1000.service'
      : 'systemctl stop timers.target; systemctl start timers.target',
  );
  expect(await box.systemctl('is-active mcp-watchdog.timer mcp-watchdog.path')).toBe('active\nactive');
  expect(await box.journal('')).not.toContain('ordering cycle');
});

test('the recipe for a host with its own system timer, start script and hooks works as written', async () => {
  const box = await bootWithSession({ scope: 'system', tmux: true });
  const blocks = [...readFileSync('docs/migrating.md', 'utf8').matchAll(/```sh\n(.*?)```/gs)].map(([, code]) => code);
  const [preview, , installAsRoot, verify, script] = blocks;
  const inClone = `cd '/opt/a clone'; `;
  await writeByHand(box, 'system');
  await box.root(`mv ${PACKAGE} '/opt/a clone'; rm /usr/local/bin/mcp-watchdog`);
  await box.inside(({ world, sessions }, script) => {
    const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: '~/bin/tg-thinking.sh' }] }] };
    world.writeFile('.claude/settings.json', JSON.stringify({ hooks }));
    world.writeFile('bin/start-tg.sh', script);
    sessions.cc.transcript.prompt('hello');
  }, script);

  expect(await box.sh(inClone + preview)).toContain('Dry run');
  const output = await box.manage(inClone + installAsRoot.replace('sudo ', ''));
  expect(output).toMatch(/cc: HEALTHY; action restart.*Carried over .*MCP_STALE_THRESHOLD.*tg-thinking.sh/s);
  expect(await box.sh(verify)).toMatch(/advice .*tg-thinking.sh.*All is well/s);

  const before = await box.inside(({ sessions }) => sessions.cc.claude);
  await box.inside(({ sessions, signal }) => signal(sessions.cc.claude.pid, 'SIGKILL'));
  await box.message('✅ [cc]', 1, 90_000);
  const after = await box.inside(({ sessions }) => sessions.cc.claude);
  expect([after.pid === before.pid, after.sessionId]).toEqual([false, before.sessionId]);
});
