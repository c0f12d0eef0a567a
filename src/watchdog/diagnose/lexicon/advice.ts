import { BOT_SESSION } from '../../../config/bot-session.ts';
import type { Session } from '../../../config/sessions.ts';
import { shellQuote } from '../../../system/quote.ts';

export function pathToType(path: string, { settings }: Session): string {
  return path.startsWith(`${settings.home}/`)
    ? `~/${shellQuote(path.slice(settings.home.length + 1))}`
    : shellQuote(path);
}

export function restartCommand(session: Session): string {
  const name = shellQuote(session.name);
  return `bash ${pathToType(session.settings.start_script, session)} ${name}`;
}

export const restartIt = (session: Session): string => `To fix: ${restartCommand(session)}`;
export const reconnectCommand = ({ settings }: Session): string =>
  `/mcp reconnect ${settings.server ?? 'plugin:telegram:telegram'}`;
export const reconnectIt = (session: Session): string => `To fix: type ${reconnectCommand(session)} in the session.`;

export function revivePoller(session: Session): string {
  if (!session.hasClaude && session.name === BOT_SESSION)
    return 'systemd restarts it. If it stays down: journalctl -t mcp-watchdog-bot';
  if (!session.hasClaude) return 'To fix: start the program that polls for it again.';
  return `To fix: type ${reconnectCommand(session)} in the session, or restart it: ${restartCommand(session)}`;
}
