// In these tests the timer never fires, so every tick after the first was woken.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { waitFor } from '../support/wait.ts';
import { bootWithSession, SCOPES } from './fixture.ts';

const wakers = async (box) =>
  (await box.sh('systemctl --user list-units --plain --no-legend "mcp-watchdog-wake-*"')).split('\n').filter(Boolean);

async function install(box, flags) {
  await box.install(flags);
  await box.silenceTimer();
  await box.settle();
}

const endTurn = (box, error?) =>
  box.inside(({ sessions: { cc } }, error) => {
    cc.setStatus('busy');
    cc.transcript.prompt();
    if (error) cc.transcript.apiError(error);
    else cc.transcript.answer();
    cc.setStatus('idle');
  }, error);

describe.each(SCOPES)('%s units', (scope) => {
  test('a poller that is ended or killed is healed, and uninstall leaves no waker', async () => {
    const box = await bootWithSession({ scope, tmux: true });
    await box.startSession('cc2', true);
    await install(box, '--action heal');
    for (const [name, how] of [
      ['cc', 'SIGTERM'],
      ['cc2', 'SIGKILL'],
    ]) {
      await box.inside(({ sessions, signal }, name, how) => signal(sessions[name].pollerPid, how), name, how);
      await box.message(`🔴 [${name}] PLUGIN_DEAD`);
      expect(await box.message(`✅ [${name}]`)).toContain('reconnected');
      await box.settle();
    }
    // One for each claude and poller, and one for the registry.
    await waitFor(async () => (await wakers(box)).length === 5);
    expect(await box.journal('')).not.toMatch(/Ignoring|waker:|wake\.sh/);
    await box.systemctl('stop mcp-watchdog.timer');
    expect(await box.systemctl('show -P ActiveState mcp-watchdog.path')).toBe('inactive');
    await box.manage(`mcp-watchdog uninstall ${scope === 'system' ? '--system' : ''}`);
    expect(await wakers(box)).toEqual([]);
  });

  test('good turns start no tick, and a failed turn, its end and a question each start one', async () => {
    const box = await bootWithSession({ scope });
    await install(box);
    const [run, journal] = [await box.lastRun(), await box.journal('')];
    for (let turn = 0; turn < 12; turn++) await endTurn(box).then(() => sleep(300));
    await sleep(2500);
    expect(await box.lastRun()).toBe(run);
    expect((await box.journal('')).slice(journal.length)).not.toMatch(/watchdog/);

    await endTurn(box, 'contextFull');
    await box.message('🔴 [cc] CONTEXT_FULL');
    await endTurn(box);
    await box.message('✅ [cc]');
    await box.inside(({ sessions }) => sessions.cc.setStatus('waiting', { waitingFor: 'input needed' }));
    await box.message('NEEDS_INPUT');
  });
});

test('the death of a claude whose poller lives on is noticed', async () => {
  const box = await bootWithSession({ session: { stubborn: true } });
  await install(box);
  await box.inside(({ sessions, signal }) => signal(sessions.cc.claude.pid, 'SIGKILL'));
  await box.message('🔴 [cc] CLAUDE_DEAD');
});

test('a look that is due after the run has ended starts another, with no Node process in between', async () => {
  const box = await bootWithSession();
  await install(box);
  await box.inside(({ sessions }) => sessions.cc.setStatus('waiting', { at: Date.now() - 30_000 }));
  await waitFor(async () => (await wakers(box)).some((line) => line.includes('wake-at-')));
  await box.settle();
  expect(await box.sent()).toEqual([]);
  await box.message('NEEDS_INPUT');
});

test('a poller that is killed while a tick is running is not missed', async () => {
  const box = await bootWithSession();
  await box.startSession('cc2');
  await install(box);
  // The tick has made its last look, and systemd still counts the service as running.
  await box.dropIn('mcp-watchdog.service', '[Service]\nExecStartPost=/bin/sh -c "touch %h/ending; sleep 0.7"');
  await box.systemctl('start --no-block mcp-watchdog.service');
  await box.inside(async ({ world, sessions, signal, waitFor, readFileSync }) => {
    await waitFor(() => readFileSync(`${world.home}/ending`));
    await signal(sessions.cc2.pollerPid, 'SIGKILL');
  });
  await box.message('🔴 [cc2] PLUGIN_DEAD');
});
