import { setTimeout as sleep } from 'node:timers/promises';

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Resolves with the condition's first truthy value. A condition that throws counts as not met yet. */
export async function waitFor<T>(condition: () => T | Promise<T>, timeoutMs = 15_000): Promise<Truthy<T>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value as Truthy<T>;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) throw new Error(`Not true after ${timeoutMs} ms: ${condition}`, { cause });
    await sleep(20);
  }
}
