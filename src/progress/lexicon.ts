import { SECOND } from '../system/duration.ts';
import { formatDuration, twoDigits } from '../system/time.ts';
import { plural } from '../system/words.ts';
import { clip } from '../telegram/text.ts';
import type { Agent } from './agents.ts';
import type { TrackedCall } from './calls.ts';
import { type Card, endAt } from './card.ts';
import type { AwaitedInput } from './claude-status.ts';
import { isGroup, type TurnEnd } from './event.ts';

const ICONS: [RegExp, string][] = [
  [/^mcp__.*telegram/, '💬'],
  [/^mcp__/, '🔌'],
  [/^Read$/, '📖'],
  [/^Write$/, '📝'],
  [/Edit$/, '✏️'],
  [/^(Bash|PowerShell|Monitor)/, '💻'],
  [/^Web/, '🌐'],
  [/^(Grep|Glob|ToolSearch)$/, '🔍'],
  [/^(Todo|Task)|Plan/, '📋'],
  [/^AskUserQuestion$/, '❓'],
];

const FAILURES = new Map([
  ['rate_limit', 'usage or rate limit reached'],
  ['overloaded', 'the API is overloaded'],
  ['server_error', 'API server error'],
  ['authentication_failed', 'authentication failed, run /login'],
  ['oauth_org_not_allowed', 'this organisation may not log in'],
  ['billing_error', 'billing problem, check the credit balance'],
  ['invalid_request', 'invalid request, the context may be full'],
  ['model_not_found', 'model not found'],
  ['max_output_tokens', 'the answer hit the output limit'],
]);

const INTERRUPTIONS = {
  exited: 'the Claude session ended',
  idle: 'Claude stopped without finishing',
  lost: 'no more news from Claude',
};

const AGENTS_SHOWN = 8;

function stopwatch(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / SECOND));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const rest = twoDigits(seconds % 60);
  return hours > 0 ? `${hours}:${twoDigits(minutes)}:${rest}` : `${minutes}:${rest}`;
}

function counted(count: number, noun: string): string[] {
  return count > 0 ? [plural(count, noun)] : [];
}

function outcomeLine(outcome: TurnEnd): string {
  if (outcome.kind === 'done') return '☑️ Done';
  if (outcome.kind === 'interrupted') return `⏹ Turn interrupted: ${INTERRUPTIONS[outcome.why]}`;
  const { error = 'unknown' } = outcome;
  return `❌ Failed: ${FAILURES.get(error) ?? 'API error'} (${error})`;
}

function headline({ stopped, running }: Card, waiting: AwaitedInput | undefined): string {
  if (waiting) return `✋ Claude is waiting for your ${waiting}`;
  if (stopped?.kind === 'failed') return outcomeLine(stopped);
  return stopped && running.length > 0 ? '⏳ Working in the background…' : '🤔 Thinking…';
}

function toolLine({ tool, detail }: TrackedCall, showsDetail: boolean): string {
  const icon = ICONS.find(([pattern]) => pattern.test(tool))?.[1] ?? '🔧';
  return `${icon} ${clip(tool.replace(/^mcp__.*?__/, ''), 60)}${showsDetail && detail ? ` ${detail}` : ''}`;
}

function agentLines(agents: Agent[], showsDetail: boolean, now: number): string[] {
  const nameOf = ({ name }: Agent): string => (showsDetail && name) || 'Agent';
  const few = (items: string[], prefix = ''): string[] =>
    items.length > AGENTS_SHOWN
      ? [...items.slice(0, AGENTS_SHOWN), `${prefix}+${items.length - AGENTS_SHOWN} more`]
      : items;
  const foreground = agents.filter((agent) => !agent.background);
  const background = agents.filter((agent) => agent.background).map(nameOf);
  return [
    ...few(
      foreground.map((agent) => `👤 ${nameOf(agent)} · ${stopwatch(now - agent.startedAt)}`),
      '👤 ',
    ),
    ...(background.length > 0 ? [`🤖 BG: ${few(background).join(', ')}`] : []),
  ];
}

/** Plain text, sent with no parse mode. `clockAt` is the time that its clocks show. */
export function cardText(card: Card, now: number, waiting?: AwaitedInput, clockAt = now): string {
  const end = endAt(card, now);
  if (end) {
    const totals = [...counted(card.toolCount, 'tool'), ...counted(card.agentCount, 'agent')];
    return [outcomeLine(end.outcome), ...totals, stopwatch(end.at - card.startedAt)].join(' · ');
  }
  const showsDetail = !isGroup(card.origin);
  return [
    `${headline(card, waiting)}${card.toolCount > 0 ? ` #${card.toolCount}` : ''} · ${stopwatch(clockAt - card.startedAt)}`,
    ...(card.lastTool ? [toolLine(card.lastTool, showsDetail)] : []),
    ...agentLines(card.running, showsDetail, clockAt),
  ].join('\n');
}

export function withTickWarning(text: string, sinceTick: number | undefined): string {
  return sinceTick === undefined ? text : `${text}\n⚠️ Watchdog overdue: no tick for ${formatDuration(sinceTick)}`;
}
