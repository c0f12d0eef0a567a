import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { runWriter } from '../../progress/writer.ts';

export function define(command: Command): void {
  command.arguments('<session-id> <state-dir>').action(async (session: string, state_dir: string) => {
    // The hook names the folder that it wrote to. While the config file has a typo, the settings may name another.
    await runWriter({ ...loadSettings(), state_dir }, session);
    process.exit(0);
  });
}
