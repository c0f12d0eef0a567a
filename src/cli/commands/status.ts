import { type Command, Option } from 'commander';
import { noSessionsFound } from '../../config/sessions.ts';
import { loadSettings } from '../../config/settings.ts';
import { describeError } from '../../system/errors.ts';
import { log } from '../../system/log.ts';
import { watchdogWarnings } from '../../watchdog/control/lexicon.ts';
import { readStatus } from '../../watchdog/control/status.ts';
import { nagiosLine, toNagios } from '../nagios.ts';
import { examples, paint, print } from '../output.ts';
import { statusTable } from '../status-table.ts';

async function nagios(): Promise<never> {
  const check = async (): Promise<ReturnType<typeof toNagios>> => toNagios(await readStatus(loadSettings()));
  const { line, exitCode } = await check().catch((error: unknown) => nagiosLine('UNKNOWN', describeError(error)));
  print(line);
  process.exit(exitCode);
}

async function status(options: { json?: boolean; nagios?: boolean }): Promise<never> {
  if (options.nagios) await nagios();
  const settings = loadSettings();
  const found = await readStatus(settings);
  if (options.json) {
    print(JSON.stringify(found, null, 2));
    if (found.sessions.length === 0) log('warning', noSessionsFound(settings));
  } else {
    for (const warning of watchdogWarnings(found)) print(paint('yellow', warning));
    print(found.sessions.length > 0 ? statusTable(found, settings.timezone) : noSessionsFound(settings));
  }
  process.exit(0);
}

export function define(command: Command): void {
  command
    .option('--json', 'print JSON')
    .addOption(new Option('--nagios', 'print one line; exit 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN').conflicts('json'))
    // Nagios would read a usage error's usual 1 as WARNING.
    .exitOverride(({ exitCode }) => process.exit(exitCode && process.argv.includes('--nagios') ? 3 : exitCode))
    .addHelpText('after', examples('status', 'status --json', 'status --nagios'))
    .action(status);
}
