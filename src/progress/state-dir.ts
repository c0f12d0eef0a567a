import { join } from 'node:path';
import { attempt, readText } from '../system/files.ts';

const PLAIN_PATH = /^\/[^\s"\\]+$/;

/**
 * The state folder in the usual cases, or undefined when only `loadSettings` can tell. That checks every setting,
 * which would cost the hook half a Node start.
 */
export function plainStateDir(env: NodeJS.ProcessEnv): string | undefined {
  const plain = (path = ''): string | undefined => (PLAIN_PATH.test(path) ? path : undefined);
  if (env.WATCHDOG_STATE_DIR) return plain(env.WATCHDOG_STATE_DIR);
  if (!env.HOME) return undefined;
  const configFile =
    env.WATCHDOG_CONFIG || join(env.XDG_CONFIG_HOME || join(env.HOME, '.config'), 'mcp-watchdog/config.toml');
  if (!configFile.startsWith('/')) return undefined;
  const [line, another] = attempt(() => readText(configFile))?.match(/^[^#\n]*state_dir.*/gim) ?? [];
  if (!line) return join(env.XDG_STATE_HOME || join(env.HOME, '.local/state'), 'mcp-watchdog');
  return another ? undefined : plain(/^state_dir *= *"(.*)"$/.exec(line)?.[1]);
}
