import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { resume } from '../../watchdog/control/pause.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .argument('[session]', 'all, unless one is named')
    .addHelpText('after', examples('resume', 'resume cc2'))
    .action(async (session: string | undefined) => print(await resume(loadSettings(), session)));
}
