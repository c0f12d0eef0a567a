import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { sendTestAlerts } from '../../watchdog/control/test-alert.ts';
import { examples, paint, print } from '../output.ts';

async function testAlert(session: string | undefined): Promise<never> {
  const results = await sendTestAlerts(loadSettings(), session);
  for (const { destination, problem } of results) {
    print(
      problem
        ? `${paint('red', 'Not sent')} to ${destination}: ${problem}`
        : `${paint('green', 'Sent')} to ${destination}.`,
    );
  }
  process.exit(results.some(({ problem }) => problem) ? 1 : 0);
}

export function define(command: Command): void {
  command
    .argument('[session]', 'all, unless one is named')
    .addHelpText('after', examples('test-alert', 'test-alert cc2'))
    .action(testAlert);
}
