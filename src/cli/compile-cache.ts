import { statSync } from 'node:fs';
import Module from 'node:module';

/** Node 22.8 and later have it. It checks each cached file against a checksum, and never throws. */
const node: typeof Module & { enableCompileCache?(folder: string): unknown } = Module;

/**
 * Keeps compiled code in the home folder, because another user could plant code in Node's default under /tmp.
 * A home that belongs to someone else, as under `sudo -E`, gets no cache.
 */
export function enableCompileCache(): void {
  const { HOME } = process.env;
  if (!node.enableCompileCache || !HOME) return;
  try {
    if (statSync(HOME).uid === process.geteuid?.()) node.enableCompileCache(`${HOME}/.cache/mcp-watchdog`);
  } catch {
    // The home folder is missing or out of reach, so the command runs without a cache.
  }
}
