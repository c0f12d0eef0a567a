import type { Command } from 'commander';
import { examples } from '../output.ts';
import { runTick } from '../run-tick.ts';

export function define(command: Command): void {
  command
    .option('--dry-run', 'show what it would do; send, repair and save nothing')
    .option('--recheck', 'confirm a fault by its settle time, and look again while a look is due within 20 s')
    .addHelpText('after', examples('tick', 'tick --dry-run', 'tick --recheck'))
    .action(runTick);
}
