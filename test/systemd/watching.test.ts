import { describe, expect, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { PACKAGE } from './box.ts';
import { bootWithSession, SCOPES } from './fixture.ts';

const lastTick = async (box) => JSON.parse(await box.sh('mcp-watchdog status --json')).lastTick?.at;
const stateSerial = async (box) => JSON.parse(await box.sh(`cat ${box.stateDir}/mcp-watchdog-state.json`)).serial;
const killClaude = (box) => box.inside(({ sessions, signal }) => signal(sessions.cc.claude.pid, 'SIGKILL'));

async function expectRestartedInTmux(box) {
  await box.message('✅ [cc]', 1, 100_000);
  await box.tick();
  expect(await box.sh('tmux list-sessions -F "#S"')).toBe('cc');
  const { pid, isRunning, launches } = await box.inside(({ sessions: { cc }, isAlive }) => ({
    pid: cc.claude.pid,
    isRunning: isAlive(cc.claude.pid),
    launches: cc.launches.length,
  }));
  expect({ isRunning, launches }).toEqual({ isRunning: true, launches: 2 });
  return pid;
}

describe.each(SCOPES)('%s units', (scope) => {
  test('the timer alone finds a dead claude, and the tmux of its restart outlives the tick', async () => {
    const box = await bootWithSession({ scope });
    expect(await box.install('--action restart')).toMatch(/cc: HEALTHY; action restart; alerts go to chat 700100200/);
    await box.root(`mv ${PACKAGE} /opt/moved`);
    await box.inside(({ sessions }) => {
      sessions.cc.transcript.prompt();
      sessions.cc.transcript.answer();
    });
    await box.quickenTimer(3);
    await box.systemctl('stop mcp-watchdog.path');

    const [before, serial] = [await box.journal(''), await stateSerial(box)];
    await waitFor(async () => (await stateSerial(box)) >= serial + 3, 60_000);
    expect((await box.journal('')).slice(before.length)).not.toMatch(/watchdog/);

    expect((await box.attempt('tmux list-sessions')).code).toBe(1);
    await killClaude(box);
    const pid = await expectRestartedInTmux(box);
    expect(await box.sent()).toEqual([
      expect.stringMatching(/^🔴 \[cc\] CLAUDE_DEAD/),
      expect.stringMatching(/^✅ \[cc\].*conversation was kept/s),
    ]);
    expect(await box.sh(`grep NoNewPrivs /proc/${pid}/status`)).toMatch(/0$/);
    expect(await box.journal()).toMatch(/CLAUDE_DEAD.*trying a restart.*sent to chat 700100200: ✅/s);
    expect(await box.journal('-t mcp-watchdog -p warning')).toContain('CLAUDE_DEAD');
    expect(await box.journal('')).not.toContain('MadeUp');
  });
});

test('the sandbox does not blind a watchdog of root, nor keep it from its metrics', async () => {
  const box = await bootWithSession({ scope: 'system', user: 'root' });
  await box.manage('mkdir /etc/metrics; WATCHDOG_METRICS_FILE=/etc/metrics/w.prom mcp-watchdog install --system');
  expect(await box.root('cat /etc/metrics/w.prom')).toContain('session="cc",state="HEALTHY"');
  expect(await box.systemctl('show -P ProtectSystem mcp-watchdog.service')).toBe('full');
  expect(await box.journal('-t mcp-watchdog -p warning')).toBe('');
});

test('a start script gets the saved PATH and proxy, and its failure is told', async () => {
  const box = await bootWithSession();
  await box.sh(
    `mkdir bin; echo 'echo "$1 $HTTPS_PROXY $PATH" > seen; echo no such luck >&2; exit 7' > bin/start-tg.sh`,
  );
  await box.sh('HTTPS_PROXY=http://me:pass@127.0.0.1:9 mcp-watchdog install --action restart');
  await box.inside(({ sessions, signal }) => signal(sessions.cc.pollerPid, 'SIGKILL'));
  expect(await box.message('The restart failed')).toContain('no such luck');
  expect(await box.sh('cat seen')).toMatch(/^cc http:\/\/me:pass@127.0.0.1:9 \/tmp\/world-/);
  expect(await box.journal()).toContain('no such luck');
});

describe('the shipped files, copied by hand', () => {
  async function copyUnits(box, edit = '') {
    const settings = `telegram_api = "${box.env.WATCHDOG_TELEGRAM_API}"\naction = "restart"\npath = "${box.env.PATH}"`;
    await box.inside(({ world }, toml) => world.writeConfig(toml), settings);
    await box.sh(`install -D -m 644 ${PACKAGE}/config/start-tg.sh bin/start-tg.sh`);
    await box.manage(
      `mkdir -p ${box.unitDir}; cd ${box.unitDir}; cp ${PACKAGE}/systemd/mcp-watchdog{.*,-guard.service} .; ${edit}`,
    );
    await box.systemctl('enable --now mcp-watchdog.timer');
  }

  test('work unedited as user units, on the minute, guard included', async () => {
    const box = await bootWithSession();
    await copyUnits(box);
    await waitFor(() => box.sh(`ls ${box.stateDir}/guard.curlrc`), 75_000);
    expect(await lastTick(box)).toBeDefined();
    await box.root('rm /usr/local/bin/mcp-watchdog');
    await box.tick();
    expect(await box.sent()).toEqual([expect.stringContaining('moved or deleted')]);
  });

  test('work as system units once they name the user, even one with no systemd of their own', async () => {
    const box = await bootWithSession({ scope: 'system', user: 'bob' });
    await copyUnits(box, `sed -i 's|^#User=|User=bob|; s|=%h|=/home/bob|' mcp-watchdog*`);
    await box.tick();
    await killClaude(box);
    await expectRestartedInTmux(box);
  });
});
