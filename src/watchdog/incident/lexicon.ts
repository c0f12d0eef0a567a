import { FAULTS, type Fault } from '../../config/faults.ts';
import { type Clock, toWall } from '../../system/clock.ts';
import { commandLine } from '../../system/command-line.ts';
import { formatDuration, formatTime } from '../../system/time.ts';
import { joined, plural } from '../../system/words.ts';
import type { Notice } from '../model/notice.ts';
import type { Plan } from '../model/repair.ts';
import { type Incident, isSession, type Repair } from '../model/state.ts';
import type { Backlog, Faulty, Healthy, MessageRef, Stopped } from '../model/verdict.ts';

/** Who a notice is about, where and when. */
export interface Scene {
  subject: string;
  host: string;
  clock: Clock;
  timezone?: string;
}

type Texts = Pick<Notice, 'text' | 'botText' | 'cures'>;
/** How the reader gives commands. */
type Reader = 'shell' | 'bot';

export const label = (subject: string): string => `[${isSession(subject) ? subject : 'host'}]`;
const at = ({ clock, timezone }: Scene, steady: number): string =>
  formatTime(toWall(clock, steady), clock.wall, timezone);
const lines = (...parts: (string | false | undefined)[]): string => joined('\n', parts);

function forBoth(write: (reader: Reader) => string): Texts {
  const [text, botText] = [write('shell'), write('bot')];
  return { text, botText: botText === text ? undefined : botText };
}

const command = (reader: Reader, name: string, { subject }: Scene): string =>
  reader === 'bot' ? `/${name} ${subject}` : commandLine(name, subject);

export function whyHeld(scene: Scene, plan: Plan): string | undefined {
  switch (plan.kind) {
    case 'in-use':
      return `The repair is held, because ${plan.reason}.`;
    case 'impossible':
      return `Not repaired, because ${plan.reason}.`;
    case 'wait':
      return `It will be restarted at ${at(scene, plan.at)} unless it is back by then.`;
    case 'retry':
      return `The next try is at ${at(scene, plan.at)}.`;
    case 'spent':
      return `Giving up after ${plural(plan.restarts, 'restart')}${plan.within ? ` in ${formatDuration(plan.within)}` : ''}.`;
    default:
      return undefined;
  }
}

function nextStep(scene: Scene, verdict: Faulty, plan: Plan, reader: Reader): string {
  const advice = ('advice' in plan && plan.advice) || (reader === 'bot' && verdict.botAdvice) || verdict.advice;
  const restart = command(reader, 'restart', scene);
  const steps: Partial<Record<Plan['kind'], string>> = {
    reconnect: 'Trying to reconnect the plugin.',
    restart: 'Trying to restart the session.',
    kill: 'Ending what should not be running.',
    wait: `To restart it now: ${restart}`,
    retry: `To try now: ${restart}`,
    spent: `To allow more: ${command(reader, 'resume', scene)}`,
    ...(FAULTS[verdict.state].restartAfter !== undefined && {
      'in-use': `To restart it anyway: ${restart} ${reader === 'bot' ? 'force' : '--force'}`,
    }),
  };
  return joined('\n', [whyHeld(scene, plan), steps[plan.kind] ?? advice]);
}

/** Ends a message about a fault with what happens next, or with what the owner can do. */
export function withAdvice(scene: Scene, lead: string, verdict: Faulty, plan: Plan): Texts {
  const canRestartHelp =
    FAULTS[verdict.state].restartAfter !== undefined && !verdict.incurable && plan.kind !== 'impossible';
  return {
    ...forBoth((reader) => `${lead} ${nextStep(scene, verdict, plan, reader)}`),
    cures: verdict.cures ?? (canRestartHelp ? ['restart'] : undefined),
  };
}

export function alert(scene: Scene, verdict: Faulty, since: number): string {
  const sign = FAULTS[verdict.state].silent ? '🟡' : '🔴';
  return lines(
    `${sign} ${label(scene.subject)} ${verdict.state} on ${scene.host}`,
    verdict.detail,
    `Since ${at(scene, since)}.`,
  );
}

export function reminder(scene: Scene, verdict: Faulty, since: number): string {
  const length = formatDuration(scene.clock.now - since);
  return lines(`🔴 ${label(scene.subject)} still ${verdict.state} on ${scene.host}, after ${length}`, verdict.detail);
}

export function update(scene: Scene, verdict: Faulty, last: Repair | undefined): string {
  const printed = last?.lastLine && `The start script’s last line was: ${last.lastLine}\n`;
  const result = last && (last.reason ? `The ${last.step} failed: ${last.reason}.` : `The ${last.step} did not help.`);
  return `⚠️ ${label(scene.subject)} Still ${verdict.state} on ${scene.host}\n${printed ?? ''}${result ?? verdict.detail}`;
}

export function flapping(
  scene: Scene,
  verdict: Faulty,
  limits: { incidents: number; within: number; calm: number },
): string {
  return lines(
    `🟠 ${label(scene.subject)} is flapping on ${scene.host}: ${limits.incidents} incidents in ${formatDuration(limits.within)}`,
    `It is down now, with ${verdict.state}. ${verdict.detail}`,
    `No more alerts until it has been well, or down, for ${formatDuration(limits.calm)}.`,
  );
}

function whatWasDone(repairs: Repair[], conversationId: string | undefined): string | undefined {
  const last = repairs.findLast(({ ok }) => ok);
  if (!last) return undefined;
  const restarts = repairs.filter(({ step, ok }) => step === 'restart' && ok);
  if (restarts.length === 0) {
    return last.step === 'kill'
      ? 'What should not have been running was ended.'
      : 'The plugin was reconnected; the conversation was kept.';
  }
  const before = restarts[0]?.conversation;
  const fate = before === conversationId ? '; the conversation was kept' : '; it is in a new conversation';
  const remarks = new Set(restarts.flatMap((each) => each.remarks ?? []));
  return joined(' ', [`The session was restarted${before && conversationId ? fate : ''}.`, ...remarks]);
}

function describeBacklog(backlog: Backlog): string {
  if (!backlog.known) return 'Resend anything from that time that got no answer.';
  const { delivered, lost } = backlog;
  const waited = (count: number): string => `${plural(count, 'message')} ${count === 1 ? 'was' : 'were'} waiting`;
  if (lost.length > 0)
    return `${waited(delivered + lost.length)}, and Claude did not get ${delivered ? `${lost.length} of them` : lost.length === 1 ? 'it' : 'them'}.`;
  return delivered
    ? `${waited(delivered)}, and Claude has ${delivered === 1 ? 'it' : 'them'}.`
    : 'No message was waiting.';
}

function summary(scene: Scene, { since, fault, repairs }: Incident, verdict: Healthy): string {
  const [from, to, length] = [at(scene, since), at(scene, scene.clock.now), formatDuration(scene.clock.now - since)];
  const span = from === to ? `${length} at ${from}.` : `${from} to ${to} (${length}).`;
  const lasted = `${FAULTS[fault].topic === 'link' ? 'Down' : 'It lasted'} ${span}`;
  return lines(
    verdict.proof,
    joined(' ', [lasted, verdict.backlog && describeBacklog(verdict.backlog)]),
    whatWasDone(repairs, verdict.conversationId),
  );
}

export function recovery(scene: Scene, incident: Incident, verdict: Healthy, untold: Fault[]): string {
  const isLink = FAULTS[incident.fault].topic === 'link';
  return lines(
    `✅ ${label(scene.subject)} ${isLink ? 'MCP recovered' : `${incident.faults.join(', ')} is over on ${scene.host}`}`,
    summary(scene, incident, verdict),
    untold.length > 0 && `In that time it had ${untold.join(', ')}.`,
  );
}

export function missed(scene: Scene, incident: Incident, verdict: Healthy): string {
  const heading = `✅ ${label(scene.subject)} ${incident.faults.join(', ')} on ${scene.host} was over before you could be told`;
  return lines(heading, `What it was: ${incident.detail}`, summary(scene, incident, verdict));
}

export function messageLost(
  { subject }: Scene,
  { chatId, id }: MessageRef,
  more: number,
): Pick<Notice, 'text' | 'quoteText'> {
  const rest = `${more > 0 ? `, nor ${plural(more, 'later message')}` : ''}. Send again what you still want done.`;
  const lead = `⚠️ ${label(subject)} Claude did not get`;
  return { text: `${lead} message ${id} of chat ${chatId}${rest}`, quoteText: `${lead} this${rest}` };
}

export const steadyAgain = ({ subject }: Scene, calm: number): string =>
  `✅ ${label(subject)} is steady again\nWell for ${formatDuration(calm)}.`;

export function stopped({ subject, host }: Scene, { detail, advice, botAdvice = advice }: Stopped): Texts {
  return forBoth((reader) =>
    lines(`⏹ ${label(subject)} STOPPED on ${host}`, detail, reader === 'bot' ? botAdvice : advice),
  );
}

export function cannotSee(scene: Scene, detail: string, since: number): Texts {
  const lead = lines(
    `⚠️ ${label(scene.subject)} UNKNOWN on ${scene.host}`,
    detail,
    `Not watched since ${at(scene, since)}.`,
  );
  return forBoth((reader) => `${lead} To look into it: ${reader === 'bot' ? '/doctor' : commandLine('doctor')}`);
}

export const canSeeAgain = ({ subject }: Scene): string => `✅ ${label(subject)} is being watched again`;
export const warning = (host: string, text: string): string => `⚠️ mcp-watchdog on ${host}\n${text}`;
