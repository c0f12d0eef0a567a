import type { Command } from 'commander';
import { serveBot } from '../../bot/service.ts';
import { startUp } from '../../lexicon/bot.ts';
import { examples } from '../output.ts';

export function define(command: Command): void {
  command.addHelpText('after', startUp.help + examples('bot')).action(async () => {
    await serveBot();
    process.exit(0);
  });
}
