import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { restartByHand } from '../../watchdog/control/restart.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .argument('<session>')
    .option('--force', 'restart even if claude is at work or waiting for an answer')
    .option('--new', 'start a new conversation')
    .addHelpText('after', examples('restart cc', 'restart cc2 --force'))
    .action(async (session: string, { force, new: isNew }: { force?: boolean; new?: boolean }) => {
      // When run from the session's own pane, the restart closes our terminal.
      process.on('SIGHUP', () => undefined);
      print(await restartByHand(loadSettings(), session, { force, isNew }));
      process.exit(0);
    });
}
