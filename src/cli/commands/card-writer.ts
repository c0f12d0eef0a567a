import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { runWriter } from '../../progress/writer.ts';

export function define(command: Command): void {
  command.argument('<session-id>').action(async (session: string) => {
    await runWriter(loadSettings(), session);
    process.exit(0);
  });
}
