import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { restartByHand } from '../../watchdog/control/restart.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .argument('<session>')
    .option('--force', 'run the start script even if claude is at work or waiting for an answer')
    .addHelpText('after', examples('restart cc', 'restart cc2 --force'))
    .action(async (session: string, { force }: { force?: boolean }) => {
      // When run from the session's own pane, the restart closes our terminal.
      process.on('SIGHUP', () => undefined);
      print(await restartByHand(loadSettings(), session, { force }));
      process.exit(0);
    });
}
