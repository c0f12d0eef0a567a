import { join } from 'node:path';

// Both hold only in the bundle, where every file lies in dist/.
export const packageRoot: string = join(import.meta.dirname, '..');
export const entryFile: string = join(import.meta.dirname, 'mcp-watchdog.cjs');
