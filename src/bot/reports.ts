import { DAY, MINUTE } from '../system/duration.ts';
import { entryFile } from '../system/package.ts';
import { run } from '../system/run.ts';
import { joined } from '../system/words.ts';
import { summariseHistory } from '../watchdog/control/history.ts';
import { readStatus } from '../watchdog/control/status.ts';
import { parseSessionAndDuration } from '../watchdog/control/target.ts';
import { label } from '../watchdog/incident/lexicon.ts';
import { peekState } from '../watchdog/store/store.ts';
import { readJournal } from './journal.ts';
import { doctorTimedOut, historyReport, journalReport, reportFromState, statusReport } from './report-lexicon.ts';
import type { Request } from './request.ts';
import { optionalSession } from './session-commands.ts';

const WEEK = 7 * DAY;
const LINES_SHOWN = 25;
const DOCTOR_TIME = 2 * MINUTE;

export async function status(request: Request): Promise<string> {
  const { settings, runner, warnings } = request;
  const only = optionalSession(request);
  const all = await readStatus(settings);
  const sessions = all.sessions.filter(({ name }) => (only ?? name) === name);
  return statusReport(
    { ...all, sessions, warnings: [...all.warnings, ...warnings] },
    runner.describe(),
    settings.timezone,
  );
}

export function history({ settings, input }: Request): string {
  return historyReport(summariseHistory(settings, ...parseSessionAndDuration(settings, input, WEEK)));
}

export async function logs(request: Request): Promise<string> {
  const { settings } = request;
  const only = optionalSession(request);
  const entries = (await readJournal()).filter(({ text }) => only === undefined || text.includes(label(only)));
  const logged = journalReport(entries.slice(-LINES_SHOWN), settings.timezone);
  if (entries.some(({ isFromBot }) => !isFromBot)) return logged;
  const { errors } = peekState(settings.state_dir).state;
  return joined('\n\n', [reportFromState(summariseHistory(settings, only, WEEK), errors), logged]);
}

/** Runs the command itself, so that the phone and the shell give one answer. */
export async function doctor({ chat }: Request): Promise<string> {
  const checking = run(process.execPath, [entryFile, 'doctor'], { timeout: DOCTOR_TIME, stdin: 'ignore' });
  const { stdout, stderr, timedOut } = await chat.typingDuring(checking);
  return timedOut ? doctorTimedOut(DOCTOR_TIME) : (stdout || stderr).replace(/^ +| +(?= )/gm, '');
}
