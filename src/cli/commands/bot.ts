import type { Command } from 'commander';
import { startUp } from '../../bot/lexicon.ts';
import { serveBot } from '../../bot/service.ts';
import { examples } from '../output.ts';

export function define(command: Command): void {
  command
    .addHelpText('after', () => startUp.help() + examples('bot'))
    .action(async () => {
      await serveBot();
      process.exit(0);
    });
}
