import { expect, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { bootWithSession } from './fixture.ts';

test.each(['always', 'no'])('a claude in a user unit with Restart=%s comes back in that unit', async (policy) => {
  const box = await bootWithSession();
  await box.inside(({ sessions }) => sessions.cc.quit());
  const unit = [
    '[Service]',
    `Environment=PATH=${box.env.PATH}`,
    'WorkingDirectory=%h/work/cc',
    'ExecStart=/usr/bin/env claude --channels plugin:telegram@claude-plugins-official',
    `Restart=${policy}`,
    'RestartSec=3',
  ];
  await box.sh(`mkdir -p ${box.unitDir}; echo '${unit.join('\n')}' > ${box.unitDir}/claude.service`);
  await box.sh('systemctl --user daemon-reload; systemctl --user start claude');
  await box.inside(({ sessions }) => sessions.cc.waitUntilPolling());
  await box.install('--action restart');
  await box.inside(({ sessions, signal }) => signal(sessions.cc.pollerPid, 'SIGKILL'));

  expect(await box.message('✅ [cc]', 1, 100_000)).toContain('left to claude.service');
  const pids = await box.inside(({ sessions }) => sessions.cc.launches.map(({ pid }) => pid));
  expect([pids.length, await box.sh('systemctl --user show -P MainPID claude')]).toEqual([3, String(pids[2])]);
  if (policy === 'no') return;

  await box.sh('systemctl --user stop claude');
  await box.tick();
  await waitFor(async () => (await box.sent()).at(-1).includes('claude.service was stopped'));
  expect((await box.attempt('tmux list-sessions')).code).toBe(1);
});
