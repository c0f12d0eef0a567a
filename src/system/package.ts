import { join } from 'node:path';

// These paths are right only in the bundle, where every file is in dist/.
export const packageRoot: string = join(import.meta.dirname, '..');
export const entryFile: string = join(import.meta.dirname, 'mcp-watchdog.cjs');
export const SHIPPED_SCRIPT: string = join(packageRoot, 'config/start-tg.sh');
