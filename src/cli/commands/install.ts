import type { Command } from 'commander';
import { Changes } from '../../setup/changes.ts';
import { type InstallOptions, install } from '../../setup/install.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .option('--action <action>', 'on a fault: notify, restart, or heal (reconnect first, then restart)')
    .option('--system', "system units in place of the user's own; needs sudo")
    .option('--user <name>', 'whose sessions to watch; by default your own, under sudo too')
    .option('--hooks', "add the progress card's hooks to Claude Code")
    .option('--bot', 'run the command bot too; needs WATCHDOG_BOT_TOKEN')
    .option('--dry-run', 'show what it would do, and change nothing')
    .addHelpText(
      'after',
      '\nThe WATCHDOG_* variables that it is run with are saved in config.toml. Run it again after an upgrade.',
    )
    .addHelpText(
      'after',
      examples('install', 'install --action heal --hooks', 'install --system --user alice --dry-run'),
    )
    .action((options: InstallOptions & { dryRun?: boolean }) =>
      install(options, new Changes(options.dryRun ?? false, print)),
    );
}
