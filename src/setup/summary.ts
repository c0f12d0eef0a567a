import { noSessionsFound } from '../config/sessions.ts';
import { attempt } from '../system/files.ts';
import { entryFile } from '../system/package.ts';
import { NOBODY_TO_TELL } from '../watchdog/act/notify/lexicon.ts';
import { describeRoute, routeFor } from '../watchdog/act/notify/routes.ts';
import type { Status } from '../watchdog/control/status.ts';
import { emptyState } from '../watchdog/model/state.ts';
import { type Account, runAs } from './account.ts';
import type { Planned } from './save-settings.ts';

/** Which sessions are watched, how they are, and who hears of it. Only the user's own process sees them as a tick does. */
export async function describeWatch(
  account: Account,
  { settings, sessions }: Planned,
  command: readonly string[] = [process.execPath, entryFile],
): Promise<string> {
  if (sessions.length === 0)
    return `${noSessionsFound(settings)}\nA session is watched from the minute that it appears.`;
  const { stdout } = await runAs(account, [...command, 'status', '--json']);
  const rows = attempt((): Status => JSON.parse(stdout))?.sessions ?? [];
  const stateOf = (name: string): string | undefined => rows.find((row) => row.name === name)?.state;
  const lines = sessions.map(({ name, settings: own }) => {
    const route = routeFor(name, settings, sessions, emptyState());
    const alerts = route ? `alerts go to ${describeRoute(route)}` : NOBODY_TO_TELL;
    const state = stateOf(name) === 'CLAUDE_DEAD' ? 'not running (CLAUDE_DEAD)' : stateOf(name);
    return `  ${name}: ${[state, `action ${own.action}`, alerts].filter(Boolean).join('; ')}`;
  });
  const idle = sessions.find(({ name }) => stateOf(name) === 'CLAUDE_DEAD');
  return [
    `Sessions of ${account.name}:`,
    ...lines,
    idle &&
      `To leave out one that you no longer use, put "ignore = true" under [sessions.${idle.name}] in ${settings.configFile}`,
    'To see an alert arrive: mcp-watchdog test-alert',
    'To see what is wrong or at risk, and how to fix it: mcp-watchdog doctor',
  ]
    .filter(Boolean)
    .join('\n');
}
