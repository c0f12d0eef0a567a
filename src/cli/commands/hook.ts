import type { Command } from 'commander';
import { examples } from '../output.ts';

export function define(command: Command): void {
  command
    // A usage error would show up in the session on every event.
    .allowUnknownOption()
    .allowExcessArguments()
    .addHelpText('after', '\nClaude Code runs this, with one event as JSON on stdin. It prints nothing and exits 0.')
    .addHelpText('after', examples('install --hooks', 'hook < event.json'))
    .action(async () => (await import('../run-hook.ts')).runHook());
}
