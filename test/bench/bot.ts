import { createBotWorld } from '../bot/bot-world.ts';
import { waitFor } from '../support/wait.ts';

const TARGET_MS = 300;
const ROUNDS = 20;

/** From the moment Telegram has the command to the moment it has the answer. */
export async function benchBot(): Promise<{ what: string; measured: string; target: string; ok: boolean }[]> {
  const { world, bot, start, hear, ask, script, noted } = await createBotWorld();
  async function measure(what: string) {
    const times: number[] = [];
    while (times.length < ROUNDS) {
      await waitFor(() => bot.isPolled);
      const askedAt = Date.now();
      bot.pushMessage('/status');
      times.push((await hear(/HEALTHY/)).at - askedAt);
    }
    times.sort((a, b) => a - b);
    const measured = `median ${times[ROUNDS / 2]} ms, slowest of ${ROUNDS} ${times[ROUNDS - 1]} ms`;
    return { what, measured, target: `${TARGET_MS} ms`, ok: times[ROUNDS - 1] <= TARGET_MS };
  }
  const startSessions = async (from: number, to: number) => {
    for (let number = from; number < to; number++) await world.startSession(`cc${number}`);
    await world.run(['tick']);
  };

  try {
    await startSessions(0, 3);
    await start();
    const idle = await measure('bot: /status, 3 sessions');
    script({ until: 'never' });
    await ask('/news');
    await waitFor(() => noted('runs').length > 0);
    const busy = await measure('bot: /status, 3 sessions, during a task');
    await startSessions(3, 30);
    return [idle, busy, await measure('bot: /status, 30 sessions, during a task')];
  } finally {
    await world.cleanup();
  }
}
