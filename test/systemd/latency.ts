// How soon faults are told and repaired under real systemd, and what waiting for them costs. Needs root and a build.
import { setTimeout as sleep } from 'node:timers/promises';
import { atMost, type Figure, median } from '../bench/measure.ts';
import { Box } from './box.ts';
import { prepareShare } from './share.ts';

const SAMPLES = 3;
/** The name of each fault, and the most seconds until its alert and until polling has resumed. */
const FAULTS = {
  term: ['SIGTERM of the poller', 1.5, 2],
  kill: ['SIGKILL of the poller', 1.5, 2],
  claude: ['SIGKILL of claude', 2, 2.5],
  full: ['a full context', 5],
  question: ['a question', 5],
};
const sessionsFor = (fault) => Array.from({ length: SAMPLES }, (_, at) => `${fault}${at}`);

/** Runs in the box. Answers with the milliseconds until the alert and, where a repair follows, until polling. */
async function inject({ api, sessions, waitFor }, fault, name): Promise<number[]> {
  const session = sessions[name];
  const old = session.pollerPid;
  const find = (sign) => waitFor(() => api.sent.find(({ text }) => text.includes(`${sign} [${name}]`)), 90_000);
  const start = Date.now();
  if (fault === 'full') session.transcript.apiError('contextFull');
  if (fault === 'full' || fault === 'question') {
    session.setStatus(fault === 'full' ? 'idle' : 'waiting', { waitingFor: 'input needed' });
    return [(await find('🔴')).at - start];
  }
  process.kill(fault === 'claude' ? session.claude.pid : old, fault === 'term' ? 'SIGTERM' : 'SIGKILL');
  await waitFor(() => session.pollerPid !== old && session.bot.isPolled, 90_000);
  const polling = Date.now() - start;
  await find('✅');
  return [(await find('🔴')).at - start, polling];
}

async function faultFigures(box: Box): Promise<Figure[]> {
  const figures = [];
  for (const [fault, [what, ...limits]] of Object.entries(FAULTS)) {
    const samples = [];
    for (const name of sessionsFor(fault)) {
      await box.settle();
      samples.push(await box.inside(inject, fault, name));
    }
    for (const [at, limit] of limits.entries()) {
      const seconds = samples.map((sample) => sample[at] / 1000);
      const [middle, least, most] = [median(seconds), Math.min(...seconds), Math.max(...seconds)];
      const text = `${middle.toFixed(2)} s (${least.toFixed(2)} to ${most.toFixed(2)})`;
      figures.push(atMost(`${what} to ${at ? 'polling again' : 'the alert'}`, text, middle, limit, ' s'));
    }
  }
  return figures;
}

/** CPU milliseconds a minute that the user's systemd and all of its units spend during `work`. */
async function cpuPerMinute(box: Box, work: () => Promise<unknown>): Promise<number> {
  const file = '/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/cpu.stat';
  const used = async () => Number(/usage_usec (\d+)/.exec(await box.root(`cat ${file}`))[1]) / 1000;
  await box.settle();
  const [before, start] = [await used(), performance.now()];
  await work();
  return ((await used()) - before) * (60_000 / (performance.now() - start));
}

/** Runs in the box: a turn every 5 s for half a minute, each with a permission prompt that is answered in a second. */
async function keepBusy({ sessions: { cc } }) {
  const steps = [
    ['busy', 1000],
    ['waiting', 1000],
    ['busy', 1000],
    ['idle', 2000],
  ];
  for (let turn = 0; turn < 6; turn++) {
    cc.transcript.prompt();
    for (const [status, ms] of steps) {
      if (status === 'idle') cc.transcript.answer();
      cc.setStatus(status);
      await new Promise((resolve) => setTimeout(resolve, ms));
    }
  }
}

async function costFigures(box: Box, sessions: number): Promise<Figure[]> {
  const rollups = await box.root(
    `for pid in $(find /sys/fs/cgroup -path '*/mcp-watchdog-wake-*/cgroup.procs' -exec cat {} +); do cat /proc/$pid/smaps_rollup; done`,
  );
  const total = [...rollups.matchAll(/^Private_\w+: +(\d+)/gm)].reduce((sum, [, kib]) => sum + Number(kib), 0);
  if (total === 0) throw new Error('No waker is running');
  const kib = Math.round(total / sessions);
  const idle = await cpuPerMinute(box, () => sleep(5000));
  const before = await box.lastRun();
  const busy = await cpuPerMinute(box, () => box.inside(keepBusy));
  const hasTicked = (await box.lastRun()) !== before;
  return [
    atMost('between ticks: private memory for each session', `${kib} KiB`, kib, 2048, ' KiB'),
    atMost('between ticks: CPU a minute, 4 idle sessions', `${idle.toFixed(0)} ms`, idle, 10, ' ms'),
    atMost('the same, with a turn and a prompt every 5 s', `${busy.toFixed(0)} ms`, busy, 600, ' ms'),
    { what: 'extra ticks for those turns', measured: hasTicked ? 'some' : 'none', target: 'none', ok: !hasTicked },
  ];
}

async function inBox(share: string, names: string[], measure: (box: Box) => Promise<Figure[]>): Promise<Figure[]> {
  const box = new Box({ share });
  try {
    await box.boot();
    for (const name of names) await box.startSession(name, true);
    await box.inside(({ sessions }) => Object.values(sessions).map(({ transcript }) => transcript.answer()));
    await box.install('--action heal');
    await box.silenceTimer();
    await box.settle();
    return await measure(box);
  } finally {
    await box.shutDown();
  }
}

export async function benchLatency(): Promise<Figure[]> {
  const { dir, remove } = await prepareShare();
  const four = ['cc', 'cc2', 'cc3', 'cc4'];
  try {
    return [
      // Each sample has its own session, because repeated faults in one are repaired more slowly on purpose.
      ...(await inBox(dir, Object.keys(FAULTS).flatMap(sessionsFor), faultFigures)),
      ...(await inBox(dir, four, (box) => costFigures(box, four.length))),
    ];
  } finally {
    remove();
  }
}
