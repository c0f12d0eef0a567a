import type { Command } from 'commander';
import type { Check } from '../../setup/doctor/check.ts';
import { examine } from '../../setup/doctor/examine.ts';
import { joined, plural } from '../../system/words.ts';
import { examples, paint, print } from '../output.ts';

const INDENT = ' '.repeat('PROBLEM  '.length);

function show(label: string, { text, fix }: Pick<Check, 'text' | 'fix'>): void {
  print(`${label}  ${joined('\n', [text, fix && `To fix: ${fix}`]).replaceAll('\n', `\n${INDENT}`)}`);
}

async function doctor({ user }: { user?: string }): Promise<never> {
  const checks = await examine(user);
  const at = (level: Check['level']): Check[] => checks.filter((check) => check.level === level);
  const [problems, passed] = [at('problem'), at('ok').map(({ text }) => text)];
  for (const check of problems) show(paint('red', 'PROBLEM'), check);
  for (const check of at('advice')) show(paint('yellow', 'advice '), check);
  if (passed.length > 0) show(paint('green', 'ok     '), { text: passed.join('; ') });
  print(problems.length > 0 ? `\n${plural(problems.length, 'problem')} found.` : '\nAll is well.');
  process.exit(problems.length > 0 ? 1 : 0);
}

export function define(command: Command): void {
  command
    .option('--user <name>', 'whose watchdog to check; by default your own, under sudo too')
    .addHelpText(
      'after',
      '\nIt changes nothing and sends no message. It exits 1 when it finds a problem, but not for advice.',
    )
    .addHelpText('after', examples('doctor', 'doctor --user alice'))
    .action(doctor);
}
