import type { Command } from 'commander';
import { Changes } from '../../setup/changes.ts';
import { type UninstallOptions, uninstall } from '../../setup/uninstall.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .option('--hooks', "remove only the progress card's hooks")
    .option('--bot', 'remove only the command bot')
    .option('--system', 'as for install; the units are found in either scope without it')
    .option('--user <name>', 'whose watchdog to remove; by default your own, under sudo too')
    .option('--dry-run', 'show what it would do, and change nothing')
    .addHelpText('after', '\nYour sessions, settings, history and start script stay.')
    .addHelpText('after', examples('uninstall', 'uninstall --hooks', 'uninstall --dry-run'))
    .action((options: UninstallOptions & { dryRun?: boolean }) =>
      uninstall(options, new Changes(options.dryRun ?? false, print)),
    );
}
