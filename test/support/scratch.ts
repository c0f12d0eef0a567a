import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** An empty folder that is removed when the test ends. A hook that runs after all tests can be given instead. */
export function scratchFolder(prefix = 'scratch-', atEnd: (remove: () => void) => void = onTestFinished): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  atEnd(() => rmSync(folder, { recursive: true }));
  return folder;
}
