import { statSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from './errors.ts';

export type Unlock = () => void;

/**
 * A lock on `name` within an existing folder, or undefined when it is held. It is an abstract socket: the kernel frees
 * it however its holder dies, and a full disk cannot stop it. It works between processes in one network namespace.
 */
export function tryLock(folder: string, name: string): Promise<Unlock | undefined> {
  const { dev, ino } = statSync(folder);
  const server = createServer((connection) => connection.destroy()).unref();
  // Node 20 pads a shorter name with NULs and later versions do not, which would make two locks of one.
  const path = `\0mcp-watchdog/${dev}/${ino}/${name}`.padEnd(108, '_');
  return new Promise((resolve, reject) => {
    server.once('error', (error) => (errorCode(error) === 'EADDRINUSE' ? resolve(undefined) : reject(error)));
    server.listen({ path, exclusive: true }, () => resolve(() => void server.close()));
  });
}

export async function waitForLock(folder: string, name: string, timeoutMs: number): Promise<Unlock | undefined> {
  for (let waited = 0; ; waited += 50) {
    const unlock = await tryLock(folder, name);
    if (unlock || waited >= timeoutMs) return unlock;
    await sleep(50);
  }
}
