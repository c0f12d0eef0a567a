import type { Command } from 'commander';
import { Changes } from '../../setup/changes.ts';
import { uninstall } from '../../setup/uninstall.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .option('--system', 'as for install; the units are found in either scope without it')
    .option('--user <name>', 'whose watchdog to remove; by default your own, under sudo too')
    .option('--dry-run', 'show what it would do, and change nothing')
    .addHelpText('after', '\nYour sessions, settings, history and start script stay.')
    .addHelpText('after', examples('uninstall', 'uninstall --dry-run'))
    .action(({ user, dryRun = false }: { user?: string; dryRun?: boolean }) =>
      uninstall(user, new Changes(dryRun, print)),
    );
}
