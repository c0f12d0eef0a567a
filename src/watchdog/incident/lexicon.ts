import type { Fault } from '../../config/fault-names.ts';
import { shellQuote } from '../../system/quote.ts';
import { formatDuration, formatTime } from '../../system/time.ts';
import { joined, plural } from '../../system/words.ts';
import { clip } from '../../telegram/text.ts';
import { type Clock, isSession, type Repair, toWall } from '../model/state.ts';
import type { Faulty, Hindrance } from '../model/verdict.ts';

/** Who a notice is about, where and when. */
export interface Scene {
  subject: string;
  host: string;
  clock: Clock;
}

export interface Outcome {
  since: number;
  faults: Fault[];
  repairs: Repair[];
  mayHaveLost: boolean;
  /** The link to Telegram was not what failed. */
  wasOther: boolean;
  conversationId?: string;
  limitHasReset?: boolean;
}

export const label = (subject: string): string => `[${isSession(subject) ? subject : 'host'}]`;
const at = ({ clock }: Scene, steady: number): string => formatTime(toWall(clock, steady), clock.wall);
const forceIt = ({ subject }: Scene): string =>
  `To restart it now: mcp-watchdog restart ${shellQuote(subject)} --force`;
const note = (scene: Scene, text: string): string => `⚠️ ${label(scene.subject)} ${text}`;
const lines = (...parts: (string | false | undefined)[]): string => joined('\n', parts);

const DOING: Record<Repair['step'], string> = {
  reconnect: 'Trying to reconnect the plugin.',
  restart: 'Trying to restart the session.',
  kill: 'Killing what is left over.',
};

export function alert(scene: Scene, verdict: Faulty, since: number, step?: Repair['step']): string {
  return lines(
    `🔴 ${label(scene.subject)} ${verdict.state} on ${scene.host}`,
    verdict.detail,
    `Since ${at(scene, since)}. ${step ? DOING[step] : verdict.advice}`,
  );
}

export function reminder(scene: Scene, verdict: Faulty, since: number): string {
  const heading = `🔴 ${label(scene.subject)} still ${verdict.state} on ${scene.host}, after ${formatDuration(scene.clock.now - since)}`;
  return lines(heading, verdict.detail, verdict.advice);
}

function whatWasDone({ repairs, conversationId }: Pick<Outcome, 'repairs' | 'conversationId'>): string | undefined {
  const last = repairs.findLast(({ ok }) => ok);
  if (!last) return undefined;
  if (last.step === 'kill') return 'The stray pollers were killed.';
  const restart = repairs.find(({ step, ok }) => step === 'restart' && ok);
  if (!restart) return 'The plugin was reconnected; the conversation was kept.';
  const draft = restart.draftFile ? ` What was typed in its terminal is saved in ${restart.draftFile}` : '';
  if (!restart.conversation || !conversationId) return `The session was restarted.${draft}`;
  const fate = restart.conversation === conversationId ? 'the conversation was kept' : 'it is in a new conversation';
  return `The session was restarted; ${fate}.${draft}`;
}

function window(scene: Scene, { since, mayHaveLost }: Outcome): string {
  const [from, to, length] = [at(scene, since), at(scene, scene.clock.now), formatDuration(scene.clock.now - since)];
  const span = from === to ? `${length} at ${from}.` : `${from} to ${to} (${length}).`;
  return mayHaveLost ? `Down ${span} Resend anything from that time that got no answer.` : `It lasted ${span}`;
}

export function recovery(scene: Scene, outcome: Outcome, untold: Fault[]): string {
  const usual = isSession(scene.subject) ? 'MCP recovered' : `${outcome.faults.join(', ')} is over on ${scene.host}`;
  const heading = outcome.limitHasReset ? 'The usage limit has reset: you can write again' : usual;
  return lines(
    `✅ ${label(scene.subject)} ${heading}`,
    window(scene, outcome),
    outcome.wasOther && isSession(scene.subject) && `That ends ${outcome.faults.join(', ')}.`,
    untold.length > 0 && `Meanwhile it also had ${untold.join(', ')}.`,
    whatWasDone(outcome),
  );
}

export function linkBack(scene: Scene, was: Fault, stands: Fault, repairs: Repair[]): string {
  return lines(
    `🟡 ${label(scene.subject)} ${was} is over, but ${stands} stands`,
    whatWasDone({ repairs: repairs.slice(-1) }),
  );
}

export function missed(scene: Scene, outcome: Outcome, detail: string): string {
  const heading = `✅ ${label(scene.subject)} ${outcome.faults.join(', ')} on ${scene.host} was over before you could be told`;
  return lines(heading, detail, window(scene, outcome), whatWasDone(outcome));
}

export function flapping(scene: Scene, verdict: Faulty, count: number, within: number, calm: number): string {
  return lines(
    `🟠 ${label(scene.subject)} is flapping on ${scene.host}: ${count} incidents in ${formatDuration(within)}, now ${verdict.state}`,
    verdict.detail,
    `No more alerts until it has been well, or down, for ${formatDuration(calm)}. To see how it is: mcp-watchdog status`,
  );
}

export function steadyAgain(scene: Scene, calm: number): string {
  const resend = isSession(scene.subject) ? ' Resend anything from before then that got no answer.' : '';
  return `✅ ${label(scene.subject)} is steady again\nWell for ${formatDuration(calm)}.${resend}`;
}

export function cannotSee(scene: Scene, detail: string, since: number): string {
  return note(
    scene,
    `UNKNOWN on ${scene.host}\n${detail}\nNot watched since ${at(scene, since)}. To look into it: mcp-watchdog doctor`,
  );
}

export const canSeeAgain = (scene: Scene): string => `✅ ${label(scene.subject)} is being watched again`;

export function whyNotRestart(hindrance: Hindrance, wall: number): string {
  if (hindrance.kind === 'cached') {
    return `Claude Code has cached a failed start of the plugin until ${formatTime(hindrance.untilWall, wall)}`;
  }
  return {
    busy: 'Claude is at work',
    waiting: 'Claude is waiting for someone’s answer',
    typing: REPAIR_PROBLEMS.typing,
  }[hindrance.kind];
}

export function restartPutOff(scene: Scene, hindrance: Hindrance): string {
  const when = hindrance.kind === 'cached' ? 'after that' : 'when it is idle';
  return note(
    scene,
    `Not restarted: ${whyNotRestart(hindrance, scene.clock.wall)}. It will be repaired ${when}.\n${forceIt(scene)}`,
  );
}

export function gaveUp(scene: Scene, restarts: number, within?: number): string {
  const why = within ? `in ${formatDuration(within)}` : 'that did not cure it';
  const resume = `mcp-watchdog resume ${shellQuote(scene.subject)}`;
  return note(
    scene,
    `Giving up after ${plural(restarts, 'restart')} ${why}. No more will be tried.\nTo allow them again: ${resume}`,
  );
}

export const restartFailed = (scene: Scene, reason: string): string => note(scene, `The restart failed: ${reason}.`);
export const notReconnected = (scene: Scene, reason: string): string =>
  note(scene, `The plugin was not reconnected: ${reason}.\n${forceIt(scene)}`);

export const watchdogBack = (host: string): string => `✅ mcp-watchdog is back: it is running again on ${host}`;
export const testAlert = (names: string[], host: string): string =>
  `🔔 Test from mcp-watchdog on ${host}\nAlerts for ${clip(names.map(label).join(' '), 1000)} will arrive here.`;

export const NOBODY_TO_TELL =
  'nobody to tell: chat_id is not set, and access.json is missing, is not valid JSON or allows no one';

export const REPAIR_PROBLEMS = {
  noPane: 'claude does not run in a tmux pane',
  notForeground: 'claude is not in the foreground of its pane',
  keysDiverted: 'its pane is in copy mode, or shares its keys with other panes',
  dialog: 'a dialog is open',
  typing: 'someone has typed in its terminal in the last minute',
  noInputLine: 'its input line is not on the screen',
  draft: 'there is a draft on its input line',
  garbled: 'the command did not appear on its input line as typed',
  noPoller: 'no new poller came up and polled',
  skipped: 'Claude Code skipped the channel when it reconnected',
  scriptMissing: (script: string): string =>
    `the start script ${script} is missing (mcp-watchdog install puts one there)`,
  scriptTimedOut: (script: string, limit: number): string =>
    `the start script ${script} timed out after ${formatDuration(limit)}`,
  scriptFailed: (script: string, exitCode: number | undefined, output: string): string =>
    `the start script ${script} failed${exitCode === undefined ? '' : ` with exit code ${exitCode}`}; its output is in ${output}`,
};
