import { marksCaller } from '../config/channel.ts';
import type { Settings } from '../config/settings.ts';

export const isOurVariable = (name: string): boolean => /^(WATCHDOG|TELEGRAM)_/.test(name) || marksCaller(name);

/**
 * For a claude that the bot starts: a session's environment where one is given, or else the bot's own. A unit has none
 * of the shell's variables, so the PATH and the proxy then come from the settings.
 */
export function claudeEnvironment(
  { path, proxy, no_proxy }: Settings,
  ofSession?: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const variables = ofSession ?? {
    HTTPS_PROXY: proxy,
    NO_PROXY: no_proxy,
    ...process.env,
    PATH: path ?? process.env.PATH,
  };
  return Object.fromEntries(
    Object.entries(variables).filter(([name, value]) => value !== undefined && !isOurVariable(name)),
  );
}
