import { execFile, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { changeDetector, clearWakeUp } from '../../src/watchdog/changes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';
import { setUp } from '../support/watchdog.ts';
import { Transcript } from '../support/world/transcript.ts';
import { signal } from '../support/world.ts';

function scratch() {
  const dir = scratchFolder("wake $it's; ");
  for (const folder of ['sessions', 'bin']) mkdirSync(join(dir, folder));
  // The script's pauses take no time here. Each is noted, and the third answers any prompt.
  const sleep = `echo >>"$DIR/pauses"; [ $(wc -l <"$DIR/pauses") = 3 ] && rm -f "$DIR/sessions/young.json"; exit 0`;
  writeFileSync(join(dir, 'bin/sleep'), `#!/bin/sh\n${sleep}\n`, { mode: 0o755 });
  const env = { PATH: `${join(dir, 'bin')}:${process.env.PATH}`, DIR: dir };
  /** Runs wake.sh to its end, and says whether it asked for a tick. */
  const wakes = async (...reason) => {
    clearWakeUp(dir);
    await promisify(execFile)('sh', ['systemd/wake.sh', dir, ...reason], { env });
    return existsSync(join(dir, 'wake'));
  };
  const register = (name, fields) =>
    writeFileSync(join(dir, `sessions/${name}.json`), JSON.stringify({ pid: 7, sessionId: 'a-1', ...fields }));
  return { dir, wakes, register, turnWakes: () => wakes('turns', dir, 'id') };
}

describe('wake.sh', () => {
  test('lets ordinary turns pass, and wakes once when turns begin to fail and once when they stop', async () => {
    const { dir, register, turnWakes } = scratch();
    const transcript = new Transcript(join(dir, 'projects/-home-me/a-1.jsonl'), 'a-1');
    const woken = [];
    for (const error of [undefined, undefined, 'contextFull', 'contextFull', undefined, 'login']) {
      transcript.prompt('What does "isApiErrorMessage":true mean?');
      if (error) transcript.apiError(error);
      else transcript.answer('"isApiErrorMessage":true marks an error.');
      transcript.turnEnd();
      register('7', { status: 'idle', statusUpdatedAt: woken.length });
      woken.push(await turnWakes());
    }
    expect(woken).toEqual([false, false, true, false, true, true]);
  });

  test('wakes when a dialog opens, when the next follows, and when it closes', async () => {
    const { register, turnWakes } = scratch();
    const woken = [];
    for (const [status, statusUpdatedAt] of [
      ['busy', 1],
      ['waiting', Date.now()],
      ['waiting', 3],
      ['waiting', 3],
      ['busy', 4],
    ]) {
      register('7', { status, statusUpdatedAt, waitingFor: status === 'waiting' ? 'input needed' : undefined });
      woken.push(await turnWakes());
    }
    expect(woken).toEqual([false, true, true, false, true]);
  });

  test('wakes for a permission prompt only when it is left open', async () => {
    const { dir, register, turnWakes } = scratch();
    const prompt = { status: 'waiting', waitingFor: 'permission prompt' };
    register('young', { ...prompt, statusUpdatedAt: Date.now() });
    expect([await turnWakes(), readdirSync(join(dir, 'sessions'))]).toEqual([false, []]);
    register('7', { ...prompt, statusUpdatedAt: Date.now() - 16_000 });
    expect(await turnWakes()).toBe(true);
  });

  test('wakes at once for a plan, which the registry calls a permission prompt', async () => {
    const { dir, register, turnWakes } = scratch();
    const content = [{ type: 'tool_use', name: 'ExitPlanMode' }];
    new Transcript(join(dir, 'projects/p/a-1.jsonl'), 'a-1').append({ type: 'assistant', message: { content } });
    register('young', { status: 'waiting', waitingFor: 'permission prompt', statusUpdatedAt: Date.now() });
    expect(await turnWakes()).toBe(true);
  });

  test('wakes when a process exits, and for an alarm unless it was cancelled', async () => {
    const { dir, wakes } = scratch();
    const child = spawn('cat');
    const woken = wakes('exit', String(child.pid));
    expect(await wakes('after', '1', 'wake-at-1')).toBe(false);
    child.stdin.end();
    expect(await woken).toBe(true);
    writeFileSync(join(dir, 'wake-at-1'), '');
    expect(await wakes('after', '1', 'wake-at-1')).toBe(true);
  });
});

test.each(['wake', 'bot.pid'])('a change of %s is noticed, whether it came during the tick or after it', (name) => {
  const { dir } = scratch();
  const seen = { sessions: [{ dir }], snapshots: [] };
  const before = changeDetector(dir, seen, Date.now());
  expect(before()).toBe(false);
  writeFileSync(join(dir, name), '');
  const [during, after] = [-1000, 1000].map((ms) => changeDetector(dir, seen, Date.now() + ms));
  expect([before(), during(), after()]).toEqual([true, true, false]);
});

test('watch needs no timer for a failed turn, its end or a killed poller, and stops on SIGTERM', async () => {
  const world = await setUp();
  const cc = await world.startSession();
  cc.transcript.answer();
  const { child, done } = world.spawn(['watch', '--interval', '1h']);
  await waitFor(() => existsSync(world.stateFile));
  const endTurns = (count) =>
    waitFor(() => {
      // The first changes may come before the folder is watched.
      cc.setStatus('idle');
      return world.told().length === count;
    });
  cc.transcript.apiError('contextFull');
  await endTurns(1);
  cc.transcript.answer();
  await endTurns(2);
  await signal(cc.pollerPid, 'SIGKILL');
  await waitFor(() => world.told().length === 3);
  child.kill('SIGTERM');
  expect((await done).code).toBe(0);
  expect(world.told()).toEqual(['🔴 [cc] CONTEXT_FULL', expect.stringMatching(/^✅/), '🔴 [cc] PLUGIN_DEAD']);
});
