import type { Command } from 'commander';
import { examine } from '../../setup/doctor/examine.ts';
import { plural } from '../../system/words.ts';
import { examples, paint, print } from '../output.ts';

async function doctor({ user }: { user?: string }): Promise<never> {
  const findings = await examine(user);
  const problems = findings.filter(({ fix }) => fix !== undefined);
  for (const { text, fix } of problems) print(`${paint('red', 'PROBLEM')}  ${text}\n         To fix: ${fix}`);
  for (const { text } of findings.filter(({ fix }) => fix === undefined))
    print(`${paint('green', 'ok')}       ${text}`);
  print(problems.length > 0 ? `\n${plural(problems.length, 'problem')} found.` : '\nAll is well.');
  process.exit(problems.length > 0 ? 1 : 0);
}

export function define(command: Command): void {
  command
    .option('--user <name>', 'whose watchdog to check; by default your own, under sudo too')
    .addHelpText('after', '\nIt changes nothing and sends no message. It exits 1 when it finds a problem.')
    .addHelpText('after', examples('doctor', 'doctor --user alice'))
    .action(doctor);
}
