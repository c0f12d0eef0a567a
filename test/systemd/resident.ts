// Lives in the box as its user, holds a World there, and runs the functions that Box.inside sends it.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { createInterface } from 'node:readline';
import { waitFor } from '../support/wait.ts';
import { createWorld, isAlive, type Session, signal } from '../support/world.ts';

const world = await createWorld({ home: homedir(), standInSources: '/mnt/share/stand-in' });
// The box is private, so tmux can keep its socket where a user's would.
delete world.env.TMUX_TMPDIR;

const sessions: Record<string, Session> = {};
const scene = { world, api: world.api, sessions, waitFor, signal, isAlive, readFileSync };
export type Scene = typeof scene;

// tsx wraps named functions in a call to this.
Object.assign(globalThis, { __name: (target: unknown) => target });

createInterface({ input: process.stdin })
  .on('close', () => process.exit())
  .on('line', async (line) => {
    const { id, source, args } = JSON.parse(line);
    try {
      console.log(JSON.stringify({ id, value: await new Function(`return ${source}`)()(scene, ...args) }));
    } catch (error) {
      console.log(JSON.stringify({ id, error: String(error) }));
    }
  });
