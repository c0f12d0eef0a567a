import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { server as say } from '../../mcp/lexicon.ts';
import { examples } from '../output.ts';

export function define(command: Command): void {
  command
    // Not --env-file, which Node takes for itself wherever it stands.
    .option('--dotenv <file>', say.dotenvOption)
    .addHelpText('after', say.help + examples('mcp', 'mcp --dotenv ~/.config/mcp-watchdog/mcp.env'))
    .action(async ({ dotenv }: { dotenv?: string }) => {
      // Loading the SDK and a burst of messages would otherwise grow the heap by some 50 MiB of garbage.
      setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=20 --optimize-for-size');
      const { serveMcp } = await import('../../mcp/serve-mcp.ts');
      await serveMcp(dotenv);
      process.exit(0);
    });
}
