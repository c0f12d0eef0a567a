import { setTimeout as sleep } from 'node:timers/promises';

/** A function that says how many of these milliseconds are left. */
export function countdown(ms: number): () => number {
  const start = process.uptime();
  return () => Math.round(ms - (process.uptime() - start) * 1000);
}

/** Asks until the answer is yes or the time is up, and says which. */
export async function until(isDone: () => unknown, ms: number, everyMs: number): Promise<boolean> {
  const timeLeft = countdown(ms);
  while (!(await isDone())) {
    if (timeLeft() <= 0) return false;
    await sleep(Math.min(everyMs, timeLeft()));
  }
  return true;
}
