import { setTimeout as sleep } from 'node:timers/promises';

/** Starts a countdown, and returns a function that gives the milliseconds left. */
export function countdown(ms: number): () => number {
  const start = process.uptime();
  return () => Math.round(ms - (process.uptime() - start) * 1000);
}

/** Polls `isDone`. Resolves with true once it is truthy, or with false when the time is up. */
export async function until(isDone: () => unknown, ms: number, everyMs: number): Promise<boolean> {
  const timeLeft = countdown(ms);
  while (!(await isDone())) {
    if (timeLeft() <= 0) return false;
    await sleep(Math.min(everyMs, timeLeft()));
  }
  return true;
}
