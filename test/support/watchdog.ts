import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { runWarmCli } from './warm-cli.ts';
import { createWorld } from './world.ts';

export const MINUTE = 60_000;

/**
 * A world for one test, with short ways to tick in it and to read the results. Its short commands share a process,
 * unless `coldStarts` asks for a new one each time.
 */
export async function setUp({ coldStarts = false, ...options } = {}) {
  const world = await createWorld({ ...options, runner: coldStarts ? undefined : runWarmCli });
  onTestFinished(() => world.cleanup());
  // The machine that runs the tests may itself be short of memory, or have just booted.
  Object.assign(world.env, { WATCHDOG_DISABLE: 'LOW_MEMORY', WATCHDOG_STARTUP_GRACE: '15s' });
  const stateFile = join(world.stateDir, 'mcp-watchdog-state.json');
  const editState = (edit) => {
    const state = JSON.parse(readFileSync(stateFile, 'utf8'));
    edit(state);
    writeFileSync(stateFile, JSON.stringify(state));
  };
  const status = async (env) => JSON.parse((await world.run(['status', '--json'], env)).stdout);

  return Object.assign(world, {
    stateFile,
    editState,
    status,
    /** Answers with what the ticks logged. */
    async tick(count = 1, env = {}) {
      let journal = '';
      for (let done = 0; done < count; done++) {
        const { code, stderr } = await world.run(['tick'], env);
        expect(code, stderr).toBe(0);
        journal += stderr;
      }
      return journal;
    },
    states: async (env) => (await status(env)).sessions.map(({ state }) => state).join(' '),
    texts: () => world.api.sent.map(({ text }) => text),
    /** Such as "🔴 [cc] PLUGIN_DEAD", one for each message. */
    told: () => world.api.sent.map(({ text }) => text.split(/\s/, 3).join(' ')),
    hasMarker: (name = 'cc') => existsSync(join(world.stateDir, `mcp-watchdog-alerted-${name}`)),
    /** Makes the last tick that much longer ago, by the given clocks. Sockets and processes do not age. */
    pass(ms, clocks = ['uptime', 'awake', 'wall']) {
      editState(({ clock }) => {
        for (const name of clocks) clock[name] -= ms;
      });
    },
    useShippedScript: () => world.writeFile('bin/start-tg.sh', readFileSync('config/start-tg.sh', 'utf8')),
    /** A start script that only notes its arguments. Answers with a reader of those notes. */
    useScript(rest = '') {
      const notes = world.writeFile('restarts', '');
      world.writeFile('bin/start-tg.sh', `echo "$# $1" >> ~/restarts\n${rest}\n`);
      return () => readFileSync(notes, 'utf8').split('\n').slice(0, -1);
    },
  });
}
