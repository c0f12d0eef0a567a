import { noSessionsFound } from '../config/sessions.ts';
import { programName } from '../system/command-line.ts';
import { attempt } from '../system/files.ts';
import { entryFile } from '../system/package.ts';
import { shellQuote } from '../system/quote.ts';
import { NOBODY_TO_TELL } from '../watchdog/act/notify/lexicon.ts';
import { describeRoute, routeFor } from '../watchdog/act/notify/routes.ts';
import type { Status } from '../watchdog/control/status.ts';
import { emptyState } from '../watchdog/model/state.ts';
import { type Account, runAs } from './account.ts';
import { summary as say } from './lexicon.ts';
import type { PlannedConfig } from './save-settings.ts';

/** Lists each session's state and alert route. `status` runs as the user, because root sees other processes than a tick. */
export async function describeWatch(
  account: Account,
  { settings, sessions }: PlannedConfig,
  command: readonly string[] = [process.execPath, entryFile],
): Promise<string> {
  if (sessions.length === 0) return `${noSessionsFound(settings)}\n${say.noSessionsYet}`;
  const { stdout } = await runAs(account, [...command, 'status', '--json']);
  const rows = attempt((): Status => JSON.parse(stdout))?.sessions ?? [];
  const stateOf = (name: string): string | undefined => rows.find((row) => row.name === name)?.state;
  const lines = sessions.map(({ name, settings: own }) => {
    const route = routeFor(name, settings, sessions, emptyState());
    const alerts = route ? say.alertsGoTo(describeRoute(route)) : NOBODY_TO_TELL;
    const state = stateOf(name) === 'CLAUDE_DEAD' ? say.notRunning : stateOf(name);
    return `  ${name}: ${[state, `action ${own.action}`, alerts].filter(Boolean).join('; ')}`;
  });
  const idle = sessions.find(({ name }) => stateOf(name) === 'CLAUDE_DEAD');
  return [
    say.heading(account.name),
    ...lines,
    idle && say.howToIgnore(idle.name, settings.configFile),
    say.nextSteps(shellQuote(programName(account.path))),
  ]
    .filter(Boolean)
    .join('\n');
}
