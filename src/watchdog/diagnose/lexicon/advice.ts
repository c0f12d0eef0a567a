import { isBotSession } from '../../../config/bot-session.ts';
import type { Session } from '../../../config/sessions.ts';
import { commandLine } from '../../../system/command-line.ts';
import { shellQuote } from '../../../system/quote.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Finding } from '../../model/verdict.ts';

export type Advice = Pick<Finding, 'advice' | 'botAdvice'>;

export function pathToType(path: string, { settings }: Session): string {
  return path.startsWith(`${settings.home}/`)
    ? `~/${shellQuote(path.slice(settings.home.length + 1))}`
    : shellQuote(path);
}

export const restartIt = ({ name }: Session, lead = 'To fix:'): Advice => ({
  advice: `${lead} ${commandLine('restart', name)}`,
  botAdvice: `${lead} /restart ${name}`,
});

export function reconnectIt({ session, claude }: Pick<Snapshot, 'session' | 'claude'>): Required<Advice> {
  const command = `/mcp reconnect ${claude?.server ?? session.settings.server ?? 'plugin:telegram:telegram'}`;
  // In the agents view, a typed line becomes the task of a new agent.
  const first = claude?.isInAgentsView ? 'leave the agents view with Esc, then ' : '';
  return {
    advice: `To fix: ${first}type ${command} in the session.`,
    botAdvice: `To fix: /type ${session.name} ${command}`,
  };
}

export function reviveIt(seen: Pick<Snapshot, 'session' | 'claude'>): Advice {
  if (isBotSession(seen.session)) {
    return { advice: 'systemd restarts it. If it stays down: journalctl -t mcp-watchdog' };
  }
  if (!seen.session.hasClaude) return { advice: 'To fix: start the program that polls for it again.' };
  const [reconnect, restart] = [reconnectIt(seen), restartIt(seen.session, 'Or restart it:')];
  return { advice: `${reconnect.advice} ${restart.advice}`, botAdvice: `${reconnect.botAdvice}\n${restart.botAdvice}` };
}
