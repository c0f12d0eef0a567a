import { MINUTE, SECOND } from '../../system/duration.ts';
import { describeError } from '../../system/errors.ts';
import { isSame, isStopped } from '../../system/process.ts';
import { type Bot, exchange } from '../../telegram/client.ts';
import { TelegramRefusal, TelegramUnreachable } from '../../telegram/errors.ts';
import type { BotAnswer } from '../model/link.ts';
import type { Memory, SessionMemory } from '../model/memory.ts';
import type { HostSnapshot, Snapshot } from '../model/snapshot.ts';

const USUAL_TIMEOUT = 5 * SECOND;
const TIMEOUT_BEFORE_REPAIR = SECOND;
/** The repairs of a lost poller begin within this time. */
const REPAIRS_BEGIN = 30 * SECOND;
/** A session that has had no poller and no incident for this long is stopped on purpose. */
const RECENTLY_LOST = 2 * MINUTE;
const UNANSWERED_JUST_NOW: BotAnswer = { kind: 'unreachable', reason: 'no answer a moment ago' };

/** getWebhookInfo disturbs neither the queue nor a parked poll. getUpdates would do both. */
async function askTelegram(bot: Bot, timeoutMs: number): Promise<BotAnswer> {
  try {
    const { result, headerBytes } = await exchange(bot, 'getWebhookInfo', undefined, { timeoutMs });
    return { kind: 'ok', pending: result.pending_update_count, hasWebhook: Boolean(result.url), headerBytes };
  } catch (error) {
    const reason = describeError(error);
    if (error instanceof TelegramRefusal) return { kind: error.isBadToken ? 'rejected' : 'throttled', reason };
    if (error instanceof TelegramUnreachable) return { kind: 'unreachable', reason };
    throw error;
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

const isWithin = (since: number | undefined, now: number, ms: number): boolean => now - (since ?? -Infinity) < ms;

/** False when the sockets alone show a poller that works, so that a healthy tick needs no request. */
export function isInDoubt({ poller, clock, session, outage }: Snapshot, known: SessionMemory): boolean {
  if (outage || isWithin(known.pollerLostAt, clock.now, RECENTLY_LOST)) return true;
  if (!poller) return false;
  const { link } = poller;
  if (known.doubted || isStopped(poller) || !link?.poll?.isCertain || !link.awaitsAnswer) return true;
  return (
    link.blocked || link.highRate !== undefined || !isWithin(link.heardAt, clock.now, session.settings.poll_silence)
  );
}

async function askAboutBot(seen: Snapshot, token: string, known: SessionMemory, isUrgent: boolean): Promise<BotAnswer> {
  const { clock, session } = seen;
  if (isUrgent && isWithin(known.unansweredAt, clock.now, REPAIRS_BEGIN)) return UNANSWERED_JUST_NOW;
  const bot = await askTelegram({ api: session.settings, token }, isUrgent ? TIMEOUT_BEFORE_REPAIR : USUAL_TIMEOUT);
  known.unansweredAt = bot.kind === 'unreachable' ? clock.now : undefined;
  if (bot.kind === 'ok') known.doubted = bot.hasWebhook;
  if (bot.kind === 'rejected') known.doubted = true;
  return bot;
}

/** Fills in each `bot` that is worth a request, updates the memory in place, and says whether Telegram can be reached. */
export async function askAboutBots(
  snapshots: Snapshot[],
  memory: Memory,
  askAll: boolean,
): Promise<HostSnapshot['telegram']> {
  const sessions = snapshots.map((seen) => ({ seen, known: memory.sessions[seen.session.name] ?? {} }));
  for (const { seen, known } of sessions) {
    known.pollerLostAt = seen.poller && !seen.poller.thief ? undefined : (known.pollerLostAt ?? seen.clock.now);
  }
  // A repair waits for the whole look, so the questions about the other sessions must be quick too.
  const isUrgent = sessions.some(
    ({ seen, known }) =>
      seen.session.settings.action !== 'notify' && isWithin(known.pollerLostAt, seen.clock.now, REPAIRS_BEGIN),
  );
  await Promise.all(
    sessions.map(async ({ seen, known }) => {
      const { token } = seen.session;
      if (token && (askAll || isInDoubt(seen, known))) seen.bot = await askAboutBot(seen, token, known, isUrgent);
    }),
  );
  const answers = snapshots.flatMap(({ bot }) => bot ?? []);
  const [first] = answers;
  if (!first) return undefined;
  const isSilent = answers.every(({ kind }) => kind === 'unreachable');
  return {
    down: isSilent && isUrgent ? undefined : isSilent,
    reason: 'reason' in first ? first.reason : undefined,
  };
}
