import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createWorld, signal } from '../support/world.ts';
import type { Figure } from './measure.ts';

/** Each fault, by the name that it should get. */
const FAULTS = [
  ['PLUGIN_DEAD', (session) => signal(session.pollerPid, 'SIGKILL')],
  ['PLUGIN_DEAD', (session) => signal(session.pollerPid, 'SIGTERM')],
  ['CLAUDE_DEAD', (session) => signal(session.claude.pid, 'SIGKILL')],
  ['STUCK_INBOX', (session) => signal(session.pollerPid, 'SIGSTOP').then(() => session.bot.pushMessage('hello'))],
  [
    'STUCK_INBOX',
    ({ bot }, api) => api.fail({ with: 'hang', method: 'getUpdates', token: bot.token }) && bot.pushMessage('hello'),
  ],
  ['POLLER_CONFLICT', ({ bot }, api) => api.fail({ with: 409, method: 'getUpdates', token: bot.token })],
  ['TOKEN_REJECTED', ({ bot }) => bot.revoke()],
  ['POLLER_STOLEN', (session) => session.start({ args: ['--verbose'] })],
  ['CLAUDE_FROZEN', (session) => signal(session.claude.pid, 'SIGSTOP')],
  ['NEEDS_INPUT', (session) => session.setStatus('waiting', { at: Date.now() - 300_000 })],
  ['LOGIN_EXPIRED', ({ transcript }) => transcript.apiError('login')],
  ['USAGE_LIMIT', ({ transcript }) => transcript.apiError('rateLimit')],
  ['CONTEXT_FULL', ({ transcript }) => transcript.apiError('contextFull')],
];

function monitRules(world, sessions): string {
  const files = ['pidfile', 'idfile', 'statefile'].map((kind) => `set ${kind} ${world.home}/monit.${kind}`);
  const checks = sessions.flatMap(({ name, dir }) => {
    const rule = `if does not exist for 2 cycles then exec "/usr/bin/touch ${world.home}/noticed-${name}"`;
    return [
      `check process poller-${name} pidfile ${dir}/bot.pid`,
      rule,
      `check process claude-${name} matching "claude.*--name ${name}$"`,
      rule,
    ];
  });
  return ['set daemon 1', ...files, ...checks, ''].join('\n');
}

/** Monit with a pidfile check and a process match for each session, beside the watchdog, on the same faults. */
export async function benchMonit(): Promise<Figure[]> {
  if (spawnSync('monit', ['-V']).error) return [{ what: 'Monit', measured: 'not installed', target: '', ok: true }];
  const world = await createWorld({ api: { latencyMs: 50 } });
  try {
    const sessions = [];
    for (const at of FAULTS.keys()) {
      const args = ['--channels', 'plugin:telegram@x', '--name', `s${at}`];
      // Each has an account of its own, since sessions that share one also share its login and its limit.
      sessions.push(await world.startSession(`s${at}`, { args, env: { ANTHROPIC_API_KEY: `made-up-${at}` } }));
    }
    const { pid } = spawn('monit', ['-I', '-c', world.writeFile('monitrc', monitRules(world, sessions))], {
      env: { ...world.env, PATH: process.env.PATH },
      stdio: 'ignore',
    });
    const cpuMs = () => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'), 10) / 1e6;
    await sleep(1500);
    const before = cpuMs();
    await sleep(10_000);
    const perCycle = (cpuMs() - before) / 10;
    const resident = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

    // A hung poll needs 45 s of silence and a 409 loop 30 s of traffic; Monit cycles all the while.
    await world.run(['tick']);
    for (const [at, [, inject]] of FAULTS.entries()) await inject(sessions[at], world.api);
    await sleep(35_000);
    await world.run(['tick']);
    await sleep(12_000);
    const seen = JSON.parse((await world.run(['status', '--json'])).stdout).sessions;
    const wrong = FAULTS.flatMap(([fault], at) => {
      const { state } = seen.find(({ name }) => name === `s${at}`);
      return state === fault ? [] : `${fault} read as ${state}`;
    });
    const noticed = sessions.filter(({ name }) => existsSync(join(world.home, `noticed-${name}`))).length;
    return [
      {
        what: `faults named, of ${FAULTS.length}`,
        measured: [FAULTS.length - wrong.length, ...wrong, `Monit noticed ${noticed}`].join('; '),
        target: 'all',
        ok: wrong.length === 0,
      },
      {
        what: `Monit, ${FAULTS.length} healthy sessions`,
        measured: `${perCycle.toFixed(1)} ms CPU a check, ${resident.toFixed(0)} MiB resident`,
        target: '',
        ok: true,
      },
    ];
  } finally {
    await world.cleanup();
  }
}
