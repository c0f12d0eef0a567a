import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as on from '../progress/payloads.ts';
import { startSession } from '../progress/session.ts';
import { OWNER_ID } from '../support/bot-api.ts';
import { CLI_PATH } from '../support/cli.ts';
import { againstBareNode, atMost, type Figure } from './measure.ts';

type Session = Awaited<ReturnType<typeof startSession>>;

async function cpuRow(session: Session, what: string, payload: object, limit = 1.5): Promise<Figure> {
  session.write('payload', JSON.stringify(payload));
  session.write('empty.cjs', '');
  const [bare, stdin] = ['empty.cjs', 'payload'].map((name) => join(session.home, name));
  const { ratio, text } = await againstBareNode(bare, [CLI_PATH, 'hook'], session.env, { stdin });
  return atMost(`hook CPU, ${what}`, text, ratio, limit, 'x');
}

async function latencyRow(session: Session, what: string, payloads: [object, string][]): Promise<Figure> {
  const times: number[] = [];
  for (const [payload, sign] of payloads) {
    const start = performance.now();
    await session.hook(payload);
    await session.shows(sign);
    times.push(performance.now() - start);
  }
  const worst = Math.max(...times);
  return atMost(what, `${worst.toFixed(0)} ms`, worst, 1500, ' ms');
}

export async function benchHook(): Promise<Figure[]> {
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
    // Once for each message, the hook also reads the session's token and access.json.
    rows.push(await cpuRow(session, 'Telegram message', on.prompt(on.tagged(OWNER_ID)), 1.8));
    // Reading and parsing the JSON is the cost here, and it grows with the payload.
    rows.push(await cpuRow(session, '1 MB payload', source(1e6), 1.7));
    rows.push(await cpuRow(session, '10 MB payload', source(1e7), 4));
    return rows;
  } finally {
    await session.close();
  }
}
