import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import * as on from '../progress/payloads.ts';
import { startSession } from '../progress/session.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { CLI_PATH } from '../support/cli.ts';

type Session = Awaited<ReturnType<typeof startSession>>;
interface Row {
  what: string;
  measured: string;
  target: string;
  ok: boolean;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** User and system CPU of one Node run with the payload piped in, in ms. */
async function cpuOf({ env, home }: Session, args: string[]): Promise<number> {
  const script = 'TIMEFORMAT="%3U %3S"; cat "$0" | { time "$@"; cat >/dev/null; }';
  const argv = ['--norc', '-c', script, join(home, 'payload'), process.execPath, ...args];
  const { stderr } = await promisify(execFile)('bash', argv, { env: { ...env, PATH: process.env.PATH } });
  return stderr.split(' ').reduce((sum, seconds) => sum + Number(seconds) * 1000, 0);
}

async function cpuRow(session: Session, what: string, payload: object): Promise<Row> {
  session.write('payload', JSON.stringify(payload));
  session.write('empty.cjs', '');
  const [bare, hook]: [number[], number[]] = [[], []];
  for (let round = 0; round < 21; round++) {
    bare.push(await cpuOf(session, [join(session.home, 'empty.cjs')]));
    hook.push(await cpuOf(session, [CLI_PATH, 'hook']));
  }
  const ratio = median(hook) / median(bare);
  const measured = `${ratio.toFixed(2)}x (${median(hook).toFixed(0)} ms against ${median(bare).toFixed(0)} ms)`;
  return { what: `hook CPU, ${what}`, measured, target: 'at most 1.5x bare node', ok: ratio <= 1.5 };
}

async function latencyRow(session: Session, what: string, payloads: [object, string][]): Promise<Row> {
  const times: number[] = [];
  for (const [payload, sign] of payloads) {
    const start = performance.now();
    await session.hook(payload);
    await session.shows(sign);
    times.push(performance.now() - start);
  }
  const worst = Math.max(...times);
  return { what, measured: `${worst.toFixed(0)} ms`, target: 'at most 1500 ms', ok: worst <= 1500 };
}

export async function benchHook(): Promise<Row[]> {
  const session = await startSession();
  const read = (name: string): object => on.pre(name, 'Read', { file_path: name });
  const source = (bytes: number): object =>
    on.post(read('big'), 'const text = "some source code";\n'.repeat(bytes / 36));
  try {
    const rows = [await cpuRow(session, 'no card', { ...read('small'), session_id: 'terminal' })];
    rows.push(await latencyRow(session, 'prompt to card', [[on.prompt(on.tagged(OWNER_ID)), 'Thinking']]));
    const names = ['a.ts', 'b.ts', 'c.ts', 'd.ts', 'e.ts'];
    const calls = names.map((name): [object, string] => [read(name), name]);
    rows.push(await latencyRow(session, 'event to card, straight after an edit (worst of 5)', calls));
    await sleep(1100);
    rows.push(await latencyRow(session, 'event to card, after a pause', [[read('f.ts'), 'f.ts']]));
    rows.push(await cpuRow(session, 'card open', read('small')));
    rows.push(await cpuRow(session, 'Telegram message', on.prompt(on.tagged(OWNER_ID))));
    rows.push(await cpuRow(session, '1 MB payload', source(1e6)));
    rows.push(await cpuRow(session, '10 MB payload', source(1e7)));
    return rows;
  } finally {
    await session.close();
  }
}
