import type { Command } from 'commander';
import { loadSettings } from '../../config/settings.ts';
import { summariseHistory } from '../../watchdog/control/history.ts';
import { historyJson, historyText } from '../history-view.ts';
import { durationOption } from '../options.ts';
import { examples, print } from '../output.ts';

export function define(command: Command): void {
  command
    .argument('[session]', 'all, unless one is named')
    .option('--since <duration>', 'how far back', '7d')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('history', 'history cc2 --since 30d', 'history --json'))
    .action((session: string | undefined, options: { since: string; json?: boolean }) => {
      const history = summariseHistory(loadSettings(), session, durationOption('--since', options.since));
      print(options.json ? JSON.stringify(historyJson(history), null, 2) : historyText(history));
    });
}
