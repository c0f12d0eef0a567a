import { describeError } from '../../system/errors.ts';
import { isSame, isStopped } from '../../system/process.ts';
import { type Bot, exchange } from '../../telegram/client.ts';
import { TelegramRefusal } from '../../telegram/errors.ts';
import type { BotAnswer } from '../model/link.ts';
import { LONGEST_POLL } from '../model/link.ts';
import type { Memory } from '../model/memory.ts';
import type { HostSnapshot, Snapshot } from '../model/snapshot.ts';

/** getWebhookInfo disturbs neither the queue nor a parked poll. getUpdates would do both. */
async function askTelegram(bot: Bot): Promise<BotAnswer> {
  try {
    const { result, headerBytes } = await exchange(bot, 'getWebhookInfo', undefined, { timeoutMs: 5000 });
    return { kind: 'ok', pending: result.pending_update_count, hasWebhook: Boolean(result.url), headerBytes };
  } catch (error) {
    const kind = error instanceof TelegramRefusal ? (error.isBadToken ? 'rejected' : 'throttled') : 'unreachable';
    return { kind, reason: describeError(error) };
  }
}

export function markRivals(snapshots: Snapshot[]): void {
  const firstByToken = new Map<string, Snapshot>();
  for (const snapshot of snapshots) {
    const { session, poller } = snapshot;
    if (!session.token || !poller?.link?.hasSockets) continue;
    const first = firstByToken.get(session.token);
    if (!first) firstByToken.set(session.token, snapshot);
    if (!first?.poller || isSame(first.poller, poller)) continue;
    poller.rival = first.session.name;
    first.poller.rival = session.name;
  }
}

/** Fills in each `bot` that is worth a request, and says whether Telegram can be reached. */
export async function askAboutBots(
  snapshots: Snapshot[],
  memory: Memory,
  askAll: boolean,
): Promise<HostSnapshot['telegram']> {
  const isInDoubt = ({ poller, clock, doubted, session, openFault }: Snapshot): boolean => {
    if (!poller) return false;
    const { link } = poller;
    const isLively = link?.parked && clock.now - link.heardAt < Math.min(LONGEST_POLL, session.settings.poll_silence);
    return Boolean(
      doubted || openFault === 'STUCK_INBOX' || !isLively || link.highRate || link.blocked || isStopped(poller),
    );
  };
  const answers = await Promise.all(
    snapshots.map(async (snapshot) => {
      const { token, name, settings } = snapshot.session;
      if (!token || !(askAll || isInDoubt(snapshot))) return [];
      const bot = await askTelegram({ api: settings, token });
      snapshot.bot = bot;
      const known = memory.sessions[name] ?? {};
      if (bot.kind === 'ok') known.doubted = bot.hasWebhook;
      if (bot.kind === 'rejected') known.doubted = true;
      return [bot];
    }),
  ).then((all) => all.flat());
  const [first] = answers;
  if (!first) return undefined;
  return {
    down: answers.every(({ kind }) => kind === 'unreachable'),
    reason: 'reason' in first ? first.reason : undefined,
  };
}
