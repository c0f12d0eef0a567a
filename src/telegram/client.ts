import type { ApiMethods } from '@grammyjs/types';
import * as z from 'zod/mini';
import { describeError } from '../system/errors.ts';
import { parseJson } from '../system/files.ts';
import { type HttpResponse, NetworkError, type ProxySettings, request } from '../system/http.ts';
import { TelegramRefusal, TelegramUnreachable } from './errors.ts';

type Methods = ApiMethods<never>;
export type Method = keyof Methods;
export type Params<M extends Method> = Parameters<Methods[M]>[0];
export type MethodResult<M extends Method> = ReturnType<Methods[M]>;

/** The settings that say how the Bot API is reached. */
export interface Api extends ProxySettings {
  telegram_api: string;
}

export interface Bot {
  api: Api;
  token: string;
}

export interface CallOptions {
  /** 10 s unless given. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The gateway passed the request on, and gave up waiting for the answer. */
const GATEWAY_TIMEOUT = 504;

const Envelope = z.object({
  ok: z.boolean(),
  result: z.optional(z.unknown()),
  error_code: z.optional(z.number()),
  description: z.optional(z.string()),
  parameters: z.optional(z.object({ retry_after: z.optional(z.number()), migrate_to_chat_id: z.optional(z.number()) })),
});

/** The public half of a token. */
export function botId(token: string): string {
  return /^\d+(?=:)/.exec(token)?.[0] ?? 'unknown';
}

/** Like `call`, with what surrounds the result. */
export async function exchange<M extends Method>(
  bot: Bot,
  method: M,
  params?: Params<M>,
  { timeoutMs = 10_000, signal }: CallOptions = {},
): Promise<{ result: MethodResult<M> } & Pick<HttpResponse, 'headerBytes' | 'serverWall'>> {
  const hideToken = (text: string): string => text.replaceAll(bot.token, '[secret]');
  const { status, body, ...about } = await request(`${bot.api.telegram_api}/bot${bot.token}/${method}`, {
    via: bot.api,
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(params ?? {}),
    timeoutMs,
    signal,
  }).catch((error: unknown) => {
    if (!(error instanceof NetworkError)) throw error;
    throw new TelegramUnreachable(hideToken(describeError(error)), error.mayHaveArrived);
  });

  const answer = parseJson(body, Envelope);
  if (!answer)
    throw new TelegramUnreachable(`HTTP ${status} with a body that is not the Bot API's`, status === GATEWAY_TIMEOUT);
  if (answer.ok) return { result: answer.result as MethodResult<M>, ...about };

  const code = answer.error_code ?? status;
  const description = hideToken(answer.description ?? '');
  if (code >= 500) throw new TelegramUnreachable(`HTTP ${code} ${description}`, code === GATEWAY_TIMEOUT);
  const { retry_after, migrate_to_chat_id } = answer.parameters ?? {};
  throw new TelegramRefusal(
    code,
    description,
    code === 429 ? (retry_after ?? 5) * 1000 : undefined,
    migrate_to_chat_id,
  );
}

/** One Bot API call, with no retry. Throws TelegramRefusal or TelegramUnreachable, neither of which holds the token. */
export async function call<M extends Method>(
  bot: Bot,
  method: M,
  params?: Params<M>,
  options?: CallOptions,
): Promise<MethodResult<M>> {
  return (await exchange(bot, method, params, options)).result;
}
