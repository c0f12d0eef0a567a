import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { OWNER_ID } from '../support/bot-api.ts';
import { startCli } from '../support/cli.ts';
import { waitFor } from '../support/wait.ts';
import { readAll } from './client.ts';

/** Kills the server `kills` times while messages pour in, then reads back what was kept. */
export async function killUnderTraffic({ api, bot, env, home, connect }, kills) {
  const written = [];
  const write = () => {
    // A backlog keeps the server busy, so that kills land inside its transactions too.
    while (bot.pending < 250) bot.pushMessage(`message ${written.push(`message ${written.length + 1}`)}`);
  };
  const traffic = setInterval(write, 2);
  try {
    for (const delay of fc.sample(fc.noBias(fc.nat(120)), { seed: 1, numRuns: kills })) {
      const polls = api.callsTo('getUpdates').length;
      const { child, done } = startCli(['mcp'], { env, cwd: home, timeoutMs: 60_000 });
      await waitFor(() => api.callsTo('getUpdates').length > polls);
      await sleep(delay);
      child.kill('SIGKILL');
      await done;
    }
  } finally {
    clearInterval(traffic);
  }
  const { use } = await connect();
  await waitFor(() => bot.pending === 0);
  return { written, stored: await readAll(use, OWNER_ID) };
}
