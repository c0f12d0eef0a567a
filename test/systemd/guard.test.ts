import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { bootWithSession, SCOPES } from './fixture.ts';

const BACK = expect.stringMatching(/^✅ mcp-watchdog is back/);
const down = (why) =>
  expect.stringMatching(new RegExp(`^🔴 mcp-watchdog cannot run on \\w+\n.*${why}.*\nNo session`, 's'));

/** Installed with a Node of the user's own, as nvm has it. Only the test starts ticks. */
async function bootGuarded(scope) {
  const box = await bootWithSession({ scope });
  await box.sh('mkdir nvm; ln -s /usr/local/bin/node nvm/node; echo "PATH=~/nvm:\\$PATH" >> .profile');
  box.env.PATH = `${box.home}/nvm:${box.env.PATH}`;
  await box.install();
  await box.systemctl('stop mcp-watchdog.timer');
  await box.tick();
  return box;
}

const APP = '.local/share/mcp-watchdog';
const ENTRY = `${APP}/dist/mcp-watchdog.cjs`;

describe.each(SCOPES)('the guard of %s units', (scope) => {
  test('names each cause once, and the next good tick says that the watchdog is back', async () => {
    const box = await bootGuarded(scope);
    await box.dropIn('mcp-watchdog.service', '[Service]\nTimeoutStartSec=6');
    expect(await box.sh(`stat -c '%a %U' ${box.stateDir}/guard.curlrc`)).toBe('600 alice');
    const cases = [
      ['moved or deleted', `mv ${APP} moved`, `mv moved ${APP}`],
      ['Node is gone', 'mv nvm old', 'mv old nvm'],
      // A tick fails on its settings only when it has no last good copy of them.
      [
        'config.toml, line 1',
        `rm ${box.stateDir}/last-good-config.toml; sed -i '1i [' ${box.configFile}`,
        `sed -i 1d ${box.configFile}`,
      ],
      ['A tick hung', `mv ${ENTRY} entry; echo 'setInterval(() => {}, 1000)' > ${ENTRY}`, `mv entry ${ENTRY}`],
    ];
    const story = [];
    for (const [why, harm, cure] of cases) {
      await box.sh(harm);
      await box.tick();
      await box.tick();
      story.push(down(why));
      expect(await box.sent()).toEqual(story);
      await box.sh(cure);
      await box.tick();
      story.push(BACK);
    }
    await box.tick();
    expect(await box.sent()).toEqual(story);
    expect(await box.journal('')).not.toContain('MadeUp');
  });

  test('tries until it is accepted, and neither a full disk nor ticks that alternate make a storm', async () => {
    const box = await bootGuarded(scope);
    await box.root(
      `cd ${box.stateDir}; cp -a . /tmp/state; mount -t tmpfs -o size=256k,nr_inodes=24,uid=1000,mode=700 tmpfs .; cp -a /tmp/state/. ${box.stateDir}`,
    );
    await box.sh(`mv ${APP} moved; for n in $(seq 30); do touch ${box.stateDir}/filler$n 2>/dev/null || true; done`);
    for (const failure of [500, 'html', 'reset']) {
      await box.inside(
        ({ api }, failure) => void api.fail({ with: failure, method: 'sendMessage', times: 1 }),
        failure,
      );
      await box.tick();
    }
    expect(await box.sent()).toEqual([]);
    for (let round = 0; round < 5; round++) {
      await box.tick();
      await box.tick();
      await box.sh(`mv moved ${APP}`);
      await box.tick();
      await box.sh(`mv ${APP} moved`);
    }
    const story = [down('moved'), BACK, down('moved'), BACK, down('moved')];
    expect(await box.sent()).toEqual(story);
    await box.sh(`mv moved ${APP}; touch -d '-11 min' /dev/shm/mcp-watchdog-1000/guard-alerted-script`);
    await box.tick();
    expect(await box.sent()).toEqual([...story, BACK]);
  });
});

test('the guard follows a new chat and proxy, and a tick that is stopped is no failure', async () => {
  const box = await bootGuarded('user');
  await box.sh(`mv ${ENTRY} entry; echo 'setInterval(() => {}, 1000)' > ${ENTRY}`);
  await box.systemctl('start --no-block mcp-watchdog.service');
  await waitFor(async () => (await box.systemctl('show -P MainPID mcp-watchdog.service')) !== '0');
  await box.systemctl('stop mcp-watchdog.service');
  expect(await box.systemctl('show -P ActiveState mcp-watchdog.service')).toBe('inactive');
  await box.sh(`mv entry ${ENTRY}`);

  const port = await box.inside(async (scene) => {
    const proxy = process.getBuiltinModule('node:http').createServer();
    scene.tunnels = [];
    proxy.on('connect', (request, socket) => {
      scene.tunnels.push(request.headers['user-agent']);
      socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
    });
    await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
    return proxy.address().port;
  });
  await box.sh(
    `sed -i -e 's/http:/https:/; s/700100200/42/' -e '1i proxy = "http://127.0.0.1:${port}"' ${box.configFile}`,
  );
  await box.tick();
  expect(await box.sh(`cat ${box.stateDir}/guard.curlrc`)).toContain('chat_id=42');
  await box.sh(`mv ${APP} moved`);
  await box.tick();
  expect(await box.inside(({ tunnels }) => tunnels)).toContainEqual(expect.stringMatching(/^curl/));
  expect(await box.sent()).toEqual([]);
});

test('the tick and the guard trust the CA that install was given, and doctor says when curl does not', async () => {
  const box = await bootWithSession();
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=test -addext subjectAltName=DNS:localhost';
  const { stdout: pem } = await execa('openssl', request.split(' '));
  const port = await box.inside(({ api }, pem) => api.listen({ tls: { key: pem, cert: pem } }), pem);
  box.env.WATCHDOG_TELEGRAM_API = `https://localhost:${port}`;
  await box.sh(`echo '${pem}' > 'my "$CA".pem'; mcp-watchdog install`);
  expect((await box.attempt('mcp-watchdog doctor')).output).toContain('curl does not trust');

  await box.sh(`NODE_EXTRA_CA_CERTS='my "$CA".pem' mcp-watchdog install`);
  await box.install();
  expect((await box.attempt('mcp-watchdog doctor')).output).not.toContain('curl does not trust');
  await box.sh(`mv ${APP} moved`);
  await box.tick();
  await box.message('moved or deleted');
  await box.sh(`mv moved ${APP}`);
  await box.tick();
  await box.message('is back');
});
