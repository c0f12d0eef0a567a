import { mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, readText, writeAtomically } from '../system/files.ts';
import { type ConfigValues, parseConfig } from './config-file.ts';

interface Places {
  home: string;
  configFile: string;
}

/** It depends on HOME alone: the broken file may be what sets state_dir, and the timer has no XDG variables. */
export const lastGoodFile = (home: string): string => join(home, '.local/state/mcp-watchdog/last-good-config.toml');

/** Names the original, so that the copy of one config file never stands in for another. */
const headerFor = (configFile: string): string =>
  `# mcp-watchdog last good settings, format 1, of ${JSON.stringify(attempt(() => realpathSync(configFile)) ?? configFile)}\n`;

function readCopy({ home, configFile }: Places): string | undefined {
  const [copy, header] = [attempt(() => readText(lastGoodFile(home))), headerFor(configFile)];
  return copy?.startsWith(header) ? copy.slice(header.length) : undefined;
}

export function readLastGood(places: Places): ConfigValues | undefined {
  const copy = readCopy(places);
  const result = copy === undefined ? undefined : parseConfig(copy);
  return result?.ok ? result.values : undefined;
}

/** The owner of the path, or of the folder in which it would be created. */
const ownerOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.uid ?? ownerOf(dirname(path));

/** Keeps a private copy of the config file while it is valid. Root writes nothing into another user's home. */
export function keepLastGood(places: Places): void {
  const file = lastGoodFile(places.home);
  const toml = readText(places.configFile);
  if (toml === readCopy(places) || ownerOf(dirname(file)) !== process.geteuid?.()) return;
  if (toml === undefined) rmSync(file);
  else if (parseConfig(toml).ok) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeAtomically(file, headerFor(places.configFile) + toml);
  }
}
