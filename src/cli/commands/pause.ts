import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { pause } from '../../watchdog/control/pause.ts';
import { parseSessionAndDuration } from '../../watchdog/control/target.ts';
import { durationOption } from '../options.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .argument('[session]', 'all, unless one is named')
    .argument('[duration...]', 'the same as --for')
    .option('--for <duration>', 'how long', '1h')
    .addHelpText('after', examples('pause', 'pause 30min', 'pause cc2 2h'))
    .action(async (session = '', duration: string[], options: { for: string }) => {
      const settings = loadSettings();
      const usual = durationOption('--for', options.for);
      print(await pause(settings, ...parseSessionAndDuration(settings, [session, ...duration].join(' '), usual)));
    });
}
