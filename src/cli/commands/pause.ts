import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { pause } from '../../watchdog/control/pause.ts';
import { durationOption } from '../options.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .argument('[session]', 'all, unless one is named')
    .option('--for <duration>', 'how long', '1h')
    .addHelpText('after', examples('pause', 'pause cc2 --for 2h'))
    .action(async (session: string | undefined, options: { for: string }) => {
      // As in the bot, `pause 10m` needs no flag.
      const isDuration = /^\d+[smhdw]$/.test(session ?? '');
      const [name, length] = isDuration ? [undefined, session ?? ''] : [session, options.for];
      print(await pause(loadSettings(), name, durationOption('--for', length)));
    });
}
