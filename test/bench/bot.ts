import { createBotWorld } from '../bot/bot-world.ts';
import { waitFor } from '../support/wait.ts';
import type { Session } from '../support/world.ts';

const TARGET_MS = 300;
const PRESS_TARGET_MS = 1000;
const ROUNDS = 20;

/** From the moment Telegram has the command or the press to the moment it has the answer. */
export async function benchBot(): Promise<{ what: string; measured: string; target: string; ok: boolean }[]> {
  const { world, bot, start, hear, ask, press, script, noted } = await createBotWorld();
  async function measure(what: string, round: () => Promise<number>, target = TARGET_MS) {
    const times: number[] = [];
    while (times.length < ROUNDS) {
      await waitFor(() => bot.isPolled);
      times.push(await round());
    }
    times.sort((a, b) => a - b);
    const measured = `median ${times[ROUNDS / 2]} ms, slowest of ${ROUNDS} ${times[ROUNDS - 1]} ms`;
    return { what, measured, target: `${target} ms`, ok: times[ROUNDS - 1] <= target };
  }
  async function askStatus() {
    const askedAt = Date.now();
    bot.pushMessage('/status');
    return (await hear(/HEALTHY/)).at - askedAt;
  }
  /** Until the dialog's next step has arrived. */
  async function pressOption(session: Session) {
    const steps = ['First?', 'Second?'].map((question) => ({ question, options: ['Yes', 'Always', 'No'] }));
    session.setStatus('waiting', { steps });
    await waitFor(async () => (await session.screen()).includes('First?'));
    await ask(`/screen ${session.name}`, /First/);
    await waitFor(() => bot.isPolled);
    const pressedAt = Date.now();
    const next = await press(bot.sent.at(-1), 'No');
    if (!next.text.includes('Second?')) throw new Error(`The press was answered with: ${next.text}`);
    return next.at - pressedAt;
  }
  const startSessions = async (from: number, to: number) => {
    for (let number = from; number < to; number++) await world.startSession(`cc${number}`);
    await world.run(['tick']);
  };

  try {
    const inTmux = await world.startSession('cc0', { tmux: true });
    await startSessions(1, 3);
    await start();
    const idle = await measure('bot: /status, 3 sessions', askStatus);
    const pressed = await measure('bot: press to answer, in a dialog', () => pressOption(inTmux), PRESS_TARGET_MS);
    script({ until: 'never' });
    await ask('/news');
    await waitFor(() => noted('runs').length > 0);
    const busy = await measure('bot: /status, 3 sessions, during a task', askStatus);
    await startSessions(3, 30);
    return [idle, pressed, busy, await measure('bot: /status, 30 sessions, during a task', askStatus)];
  } finally {
    await world.cleanup();
  }
}
