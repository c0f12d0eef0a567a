import { join } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import { describeError } from '../../system/errors.ts';
import { botId, call } from '../../telegram/client.ts';
import { TelegramRefusal } from '../../telegram/errors.ts';
import { NOBODY_TO_TELL } from '../../watchdog/act/notify/lexicon.ts';
import { type Route, routeFor } from '../../watchdog/act/notify/routes.ts';
import type { State } from '../../watchdog/model/state.ts';
import type { Finding } from './finding.ts';

interface Holder {
  name: string;
  token?: string;
  /** Where the token is set. */
  place: string;
}

async function checkToken(api: Settings, { name, token, place }: Holder): Promise<Finding> {
  const { configFile } = api;
  if (!token)
    return {
      text: `${name} has no token that can be read.`,
      fix: `put TELEGRAM_BOT_TOKEN=<the token from BotFather> in ${place}`,
    };
  try {
    const { username } = await call({ api, token }, 'getMe');
    return { text: `Telegram accepts the token of ${name} (@${username}).` };
  } catch (error) {
    return error instanceof TelegramRefusal && error.isBadToken
      ? {
          text: `Telegram rejects the token of ${name}.`,
          fix: `get the present one from BotFather with /token, and put it in ${place}`,
        }
      : {
          text: `The token of ${name} could not be checked: ${describeError(error)}`,
          fix: `check the network, and proxy and telegram_api in ${configFile}`,
        };
  }
}

export async function checkTokens(settings: Settings, sessions: Session[]): Promise<Finding[]> {
  const pollers = sessions
    .filter(({ hasClaude, token }) => hasClaude || token)
    .map(({ name, token, dir }): Holder => ({ name, token, place: join(dir, '.env') }));
  const senders = [
    ...new Set([settings, ...sessions.map((each) => each.settings)].flatMap(({ bot_token }) => bot_token ?? [])),
  ];
  const alertBots = senders.map((token) => ({
    name: `alert bot ${botId(token)}`,
    token,
    place: `bot_token in ${settings.configFile}`,
  }));
  const shared = pollers.flatMap((holder) => {
    const first = pollers.find(({ token }) => token && token === holder.token) ?? holder;
    if (first === holder) return [];
    return {
      text: `${first.name} and ${holder.name} have the same token, so each takes the other's messages.`,
      fix: `make another bot with BotFather, and put its token in ${holder.place}`,
    };
  });
  return [...shared, ...(await Promise.all([...pollers, ...alertBots].map((holder) => checkToken(settings, holder))))];
}

/** A bot knows a chat only once somebody has written to it from there. */
async function checkChat(api: Settings, { chatId, tokens }: Route, names: string): Promise<Finding[]> {
  const { configFile } = api;
  const asked = await Promise.allSettled(
    tokens.map((token) => call({ api, token }, 'getChat', { chat_id: Number(chatId) || chatId })),
  );
  if (asked.some(({ status }) => status === 'fulfilled'))
    return [{ text: `Alerts for ${names} go to chat ${chatId}.` }];
  const refusal = asked
    .map((each) => each.status === 'rejected' && each.reason)
    .find((error) => error instanceof TelegramRefusal && !error.isBadToken);
  // Anything else is a finding about the token.
  if (!refusal) return [];
  return [
    {
      text: `Alerts for ${names} cannot reach chat ${chatId}. ${describeError(refusal)}`,
      fix: `send /start to the bot from that chat, or correct chat_id in ${configFile}`,
    },
  ];
}

export async function checkOwners(settings: Settings, sessions: Session[], state: State): Promise<Finding[]> {
  const routes = sessions.map(({ name }) => ({ name, route: routeFor(name, settings, sessions, state) }));
  const findings = [...new Set(routes.map(({ route }) => route?.chatId))].map((chatId) => {
    const group = routes.filter(({ route }) => route?.chatId === chatId);
    const names = group.map(({ name }) => name).join(', ');
    const route = group[0]?.route;
    if (route) return checkChat(settings, route, names);
    return [
      {
        text: `For ${names} there is ${NOBODY_TO_TELL}.`,
        fix: `set chat_id to your Telegram user id in ${settings.configFile}`,
      },
    ];
  });
  return (await Promise.all(findings)).flat();
}
