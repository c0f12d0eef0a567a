import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI_PATH } from '../support/cli.ts';
import { createWorld, signal } from '../support/world.ts';
import { againstBareNode, atMost, costOf, type Figure } from './measure.ts';

const TICK = [CLI_PATH, 'tick', '--recheck'];
const HAS_COMPILE_CACHE = Number.parseInt(process.versions.node, 10) >= 22;

async function startBench(api) {
  const world = await createWorld({ api });
  Object.assign(world.env, world.api.env);
  // The variable makes Node load its root certificates as it starts, which it otherwise does at its first TLS
  // connection. So only a run that asks Telegram gets it, and the bare start does not.
  const { NODE_EXTRA_CA_CERTS, ...env } = world.env;
  const bare = world.writeFile('empty.cjs', '');
  const sessions = [];
  const stateFile = join(world.stateDir, 'mcp-watchdog-state.json');
  const dueSlowBeat = () =>
    writeFileSync(stateFile, readFileSync(stateFile, 'utf8').replace(/"thoroughAt":\d+/, '"thoroughAt":0'));
  return {
    world,
    sessions,
    dueSlowBeat,
    passMinute() {
      const state = JSON.parse(readFileSync(stateFile, 'utf8'));
      for (const name of ['uptime', 'awake', 'wall']) state.clock[name] -= 60_000;
      writeFileSync(stateFile, JSON.stringify(state));
    },
    time: (args, options?) => againstBareNode(bare, args, env, options),
    asksTelegram: { extraEnv: { NODE_EXTRA_CA_CERTS } },
    async growTo(count: number, transcriptBytes = 0) {
      while (sessions.length < count) {
        const session = await world.startSession(`s${sessions.length}`);
        session.transcript.prompt();
        if (transcriptBytes) truncateSync(session.transcript.path, transcriptBytes);
        appendFileSync(session.transcript.path, '\n');
        // More than a first look reads, so that it does not go on into the zeros that pad the file.
        for (let turn = 0; turn < 100; turn++) session.transcript.answer('word '.repeat(600));
        sessions.push(session);
      }
      await world.run(['tick']);
    },
    async peakMiB(): Promise<number> {
      const reporter = world.writeFile(
        'peak.cjs',
        "process.on('exit', () => require('fs').writeSync(1, /VmHWM:\\s*(\\d+)/.exec(require('fs').readFileSync('/proc/self/status', 'utf8'))[1]));",
      );
      const variables = { NODE_OPTIONS: `--require=${reporter}`, NODE_EXTRA_CA_CERTS: undefined };
      return Number((await world.run(TICK.slice(1), variables)).stdout) / 1024;
    },
  };
}

/** In an idle hour every 15th tick asks Telegram, and so does the first after a poller's connection was replaced. */
const ASKING_TICKS = 4 + 5;

async function fourSessions(bench): Promise<Figure[]> {
  await bench.growTo(4);
  const usual = await bench.time(TICK, { rounds: 61 });
  const peak = await bench.peakMiB();
  const slow = await bench.time(TICK, { before: bench.dueSlowBeat, ...bench.asksTelegram });
  const states = JSON.parse((await bench.world.run(['status', '--json'])).stdout).sessions.map(({ state }) => state);
  if (states.some((state) => state !== 'HEALTHY')) throw new Error(`The sessions were ${states}`);
  const hourly = ((60 - ASKING_TICKS) * usual.ratio + ASKING_TICKS * slow.ratio) / 60;
  return [
    atMost('healthy tick, 4 sessions: CPU', usual.text, usual.ratio, HAS_COMPILE_CACHE ? 3 : 4, 'x'),
    atMost('the same: peak memory', `${peak.toFixed(0)} MiB`, peak, HAS_COMPILE_CACHE ? 65 : 55, ' MiB'),
    { what: 'a tick that asks Telegram over TLS', measured: slow.text, target: '', ok: true },
    atMost('an idle hour, for each minute', `${hourly.toFixed(2)}x`, hourly, HAS_COMPILE_CACHE ? 4.5 : 5, 'x'),
  ];
}

async function commands({ world, time, growTo }): Promise<Figure[]> {
  await growTo(4);
  const YEAR = 365 * 86_400_000;
  const count = 3650;
  const lines = Array.from({ length: count }, (_, at) => {
    const from = Math.round(Date.now() - YEAR + (at * YEAR) / count);
    const detail = 'The Telegram poller (pid 4121) is gone. Claude is still running.';
    return JSON.stringify({
      version: 1,
      subject: `s${at % 4}`,
      id: String(at),
      from,
      to: from + 9000,
      faults: ['PLUGIN_DEAD'],
      detail,
      repairs: [{ step: 'reconnect', ok: true }],
    });
  });
  world.writeFile(join(world.stateDir, 'mcp-watchdog-history.jsonl'), lines.join('\n'));
  const figures = [];
  for (const [args, note, limit] of [
    ['status', ', 4 sessions', 250],
    ['history --since 365d', `, ${count} incidents`, 400],
    ['--help', '', 200],
  ]) {
    const { wall, text } = await time([CLI_PATH, ...args.split(' ')], { rounds: 11 });
    figures.push(atMost(`\`${args}\`${note}`, `${wall.toFixed(0)} ms; CPU ${text}`, wall, limit, ' ms'));
  }
  return figures;
}

async function hundredSessions(bench): Promise<Figure[]> {
  const { world, sessions } = bench;
  spawn('bash', ['-c', 'for _ in {1..3000}; do sleep 900 & done; wait'], { env: world.env, stdio: 'ignore' });
  await bench.growTo(10, 2 ** 30);
  const ten = await bench.time(TICK, { rounds: 7 });
  await bench.growTo(100, 2 ** 30);
  const hundred = await bench.time(TICK, { rounds: 7 });
  const slow = await bench.time(TICK, { rounds: 7, before: bench.dueSlowBeat });
  bench.dueSlowBeat();
  const peak = await bench.peakMiB();
  const first = await costOf(TICK, { ...world.env, WATCHDOG_STATE_DIR: join(world.home, 'fresh') });

  for (const session of sessions) await signal(session.pollerPid, 'SIGKILL');
  await world.run(['tick']);
  bench.dueSlowBeat();
  world.api.fail({ with: 'hang' });
  const hung = await costOf(TICK, world.env);
  world.api.clearFailures();
  // A send that got no answer may have arrived, so it is repeated only after a wait.
  bench.passMinute();
  await world.run(['tick']);
  const told = world.api.sent.flatMap(({ text }) => text.match(/PLUGIN_DEAD/g) ?? []).length;
  const growth = hundred.cpu / ten.cpu;
  return [
    atMost(
      '100 sessions, 3,000 other processes, 1 GB transcripts',
      `${hundred.wall.toFixed(0)} ms; CPU ${hundred.text}`,
      hundred.wall,
      1000,
      ' ms',
    ),
    atMost('the same, a tick that asks Telegram', `${slow.wall.toFixed(0)} ms`, slow.wall, 1000, ' ms'),
    atMost('the same, peak memory of that tick', `${peak.toFixed(0)} MiB`, peak, 100, ' MiB'),
    atMost('the same, the first tick ever', `${first.wall.toFixed(0)} ms`, first.wall, 1000, ' ms'),
    atMost('CPU from 10 sessions to 100', `${growth.toFixed(1)}x`, growth, 10, 'x'),
    {
      what: '100 dead pollers, Telegram hanging',
      measured: `${(hung.wall / 1000).toFixed(1)} s; ${told} of 100 told after`,
      target: 'within 45 s, nothing lost',
      ok: hung.wall <= 45_000 && told === 100,
    },
  ];
}

async function inWorld(api, part): Promise<Figure[]> {
  const bench = await startBench(api);
  try {
    return await part(bench);
  } finally {
    await bench.world.cleanup();
  }
}

export const benchTick = () => inWorld({ tls: true, roundTripMs: 40 }, fourSessions);
export const benchCommands = () => inWorld({}, commands);
export const benchScale = () => inWorld({}, hundredSessions);
