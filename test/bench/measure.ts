import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface Figure {
  what: string;
  measured: string;
  target: string;
  ok: boolean;
}

export const atMost = (what: string, measured: string, value: number, most: number, unit: string): Figure => ({
  what,
  measured,
  target: `at most ${most}${unit}`,
  ok: value <= most,
});

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** One Node run, with the processes that it waited for, in ms. */
export async function costOf(args: string[], env: NodeJS.ProcessEnv, stdin = '/dev/null') {
  const script = 'TIMEFORMAT="%3R %3U %3S"; cat "$0" | { time "$@" >/dev/null 2>&1; cat >/dev/null; }';
  const { stderr } = await promisify(execFile)(
    '/bin/bash',
    ['--norc', '-c', script, stdin, process.execPath, ...args],
    { env: { PATH: process.env.PATH, ...env } },
  );
  const [wall, user, system] = stderr.split(' ').map((seconds) => Number(seconds) * 1000);
  return { wall, cpu: user + system };
}

/** Medians of runs that take turns with a bare Node start, so that both meet the same load. */
export async function againstBareNode(
  bareScript: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  { rounds = 21, stdin, before = () => {}, extraEnv = {} } = {},
) {
  const [bare, runs] = [[], []];
  for (let round = 0; round < rounds; round++) {
    bare.push(await costOf([bareScript], env, stdin));
    before();
    runs.push(await costOf(args, { ...env, ...extraEnv }, stdin));
  }
  const [bareCpu, cpu, wall] = [
    bare.map(({ cpu }) => cpu),
    runs.map(({ cpu }) => cpu),
    runs.map(({ wall }) => wall),
  ].map(median);
  const ratio = cpu / bareCpu;
  return { ratio, cpu, wall, text: `${ratio.toFixed(2)}x (${cpu.toFixed(0)} ms against ${bareCpu.toFixed(0)} ms)` };
}
