import { plural } from '../system/words.ts';
import type { Status } from '../watchdog/control/status.ts';

const LEVELS = ['OK', 'WARNING', 'CRITICAL', 'UNKNOWN'] as const;
export type NagiosLevel = (typeof LEVELS)[number];

export function nagiosLine(level: NagiosLevel, summary: string, data = ''): { line: string; exitCode: number } {
  // A pipe would start the performance data early.
  return {
    line: `MCP-WATCHDOG ${level} - ${summary.replace(/[|\n]/g, ' ')}${data && ` | ${data}`}`,
    exitCode: LEVELS.indexOf(level),
  };
}

export function toNagios({ sessions, host, lastTick, warnings }: Status): ReturnType<typeof nagiosLine> {
  const levelOf = ({ state, pausedUntil }: Status['sessions'][number]): NagiosLevel => {
    if (state === 'HEALTHY') return 'OK';
    if (['STARTING', 'STOPPED', 'NO_REPLY'].includes(state) || pausedUntil) return 'WARNING';
    return state === 'UNKNOWN' ? 'UNKNOWN' : 'CRITICAL';
  };
  const findings: [NagiosLevel, string][] = [
    ...sessions.map((row): [NagiosLevel, string] => [
      levelOf(row),
      `${row.name} ${row.state}${row.pausedUntil ? ' (paused)' : ''}`,
    ]),
    ...host.map(({ state }): [NagiosLevel, string] => ['WARNING', `host ${state}`]),
    ...warnings.map((text): [NagiosLevel, string] => ['WARNING', text]),
  ];
  if (lastTick?.overdue) findings.unshift(['WARNING', `last tick overdue (${lastTick.ageSeconds} s)`]);
  if (sessions.length === 0) findings.push(['UNKNOWN', 'no sessions found']);

  const problems = findings.filter(([level]) => level !== 'OK');
  const worst = (['CRITICAL', 'UNKNOWN', 'WARNING'] as const).find((level) =>
    problems.some(([each]) => each === level),
  );
  const healthy = sessions.filter(({ state }) => state === 'HEALTHY').length;
  const summary = problems.map(([, text]) => text).join(', ') || `${plural(healthy, 'session')} healthy`;
  return nagiosLine(worst ?? 'OK', summary, `healthy=${healthy};;;0;${sessions.length} sessions=${sessions.length}`);
}
