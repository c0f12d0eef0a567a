import { join } from 'node:path';
import { readToken } from '../../config/channel.ts';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { describeError } from '../../system/errors.ts';
import { attempt } from '../../system/files.ts';
import { botId, call } from '../../telegram/client.ts';
import { TelegramRefusal } from '../../telegram/errors.ts';
import { type Route, routeFor } from '../../watchdog/act/notify/routes.ts';
import type { State } from '../../watchdog/model/state.ts';
import { advice, type Check, groupBy, namesOf, ok, problem } from './check.ts';
import { inOrder, telegram as say } from './lexicon.ts';

interface Holder {
  name: string;
  token?: string;
  /** Where the token is set. */
  place: string;
}

interface TokenResult extends Holder {
  verdict: 'accepted' | 'missing' | 'rejected' | 'unchecked';
  cause?: string;
}

async function tryToken(api: Settings, holder: Holder): Promise<TokenResult> {
  if (!holder.token) return { ...holder, verdict: 'missing' };
  try {
    await call({ api, token: holder.token }, 'getMe');
    return { ...holder, verdict: 'accepted' };
  } catch (error) {
    const isRejected = error instanceof TelegramRefusal && error.isBadToken;
    return { ...holder, verdict: isRejected ? 'rejected' : 'unchecked', cause: describeError(error) };
  }
}

function describeResults(group: [TokenResult, ...TokenResult[]], configFile: string): Check {
  const [{ verdict, cause = '' }] = group;
  if (verdict === 'accepted') return ok(inOrder.tokens(group.length));
  if (verdict === 'unchecked') return problem(say.unchecked(namesOf(group), cause, configFile));
  return problem(say[verdict](namesOf(group), group.map(({ place }) => place).join(', ')));
}

function holderOf({ name, token, dir }: Session): Holder {
  const isExported = token && token !== attempt(() => readToken(dir));
  return { name, token, place: isExported ? say.launcherOf(name) : join(dir, '.env') };
}

/** `reported` lists the faults that these checks have covered, which need not be said again. */
export async function checkTokens(
  settings: Settings,
  sessions: Session[],
): Promise<{ checks: Check[]; reported: string[] }> {
  const { configFile } = settings;
  const pollers = sessions.filter(({ hasClaude, token }) => hasClaude || token).map(holderOf);
  const senders = new Set(
    [settings, ...sessions.map((each) => each.settings)].flatMap(({ bot_token }) => bot_token ?? []),
  );
  const alertBots = [...senders]
    .filter((token) => !pollers.some((poller) => poller.token === token))
    .map((token) => ({ name: say.alertBot(botId(token)), token, place: say.botTokenIn(configFile) }));
  const results = await Promise.all([...pollers, ...alertBots].map((holder) => tryToken(settings, holder)));
  const shared = groupBy(pollers, ({ token, name }) => token ?? name).filter((group) => group.length > 1);
  const faults = { rejected: 'TOKEN_REJECTED', unchecked: 'TELEGRAM_DOWN', accepted: [], missing: [] };
  return {
    checks: [
      ...shared.map((group) => advice(say.shared(namesOf(group)))),
      ...groupBy(results, ({ verdict }) => verdict).map((group) => describeResults(group, configFile)),
    ],
    reported: results.flatMap(({ verdict }) => faults[verdict]),
  };
}

/** A bot knows a chat only once somebody has written to it from there. */
async function checkChat(api: Settings, { chatId, tokens }: Route, names: string): Promise<Check[]> {
  const asked = await Promise.allSettled(
    tokens.map((token) => call({ api, token }, 'getChat', { chat_id: Number(chatId) || chatId })),
  );
  if (asked.some(({ status }) => status === 'fulfilled')) return [ok(inOrder.alerts(chatId))];
  const refusal = asked
    .map((each) => each.status === 'rejected' && each.reason)
    .find((error) => error instanceof TelegramRefusal && !error.isBadToken);
  // checkTokens reports every other failure.
  return refusal ? [problem(say.unknownChat(names, chatId, describeError(refusal), api.configFile))] : [];
}

export async function checkOwners(settings: Settings, sessions: Session[], state: State): Promise<Check[]> {
  const routes = sessions.map(({ name }) => ({ name, route: routeFor(name, settings, sessions, state) }));
  const checks = groupBy(routes, ({ route }) => route?.chatId ?? '').map((group) => {
    const [{ route }] = group;
    return route
      ? checkChat(settings, route, namesOf(group))
      : [problem(say.noOwner(namesOf(group), settings.configFile))];
  });
  return (await Promise.all(checks)).flat();
}
