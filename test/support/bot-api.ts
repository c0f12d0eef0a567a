import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Bot, type Chat, OWNER_ID, type SentMessage } from './bot-api/bot.ts';
import { type Certificate, makeCertificate } from './bot-api/certificate.ts';
import { type Failure, writeFailure, writeJson, writeRefusal } from './bot-api/failures.ts';
import { type ConnectionOptions, FrontEnd } from './bot-api/front-end.ts';
import { canonicalName, METHODS } from './bot-api/methods.ts';
import { type Json, Refusal, readArguments } from './bot-api/protocol.ts';

export type { Bot, Chat, Failure, Json, SentMessage };
export { OWNER_ID };

export interface ListenOptions extends ConnectionOptions {
  port?: number;
  /** With `true` a certificate is made, which a Node process trusts when it is given the API's `env`. */
  tls?: Certificate | true;
}

export interface Call {
  token: string;
  method: string;
  args: Json;
  at: number;
  /** Unset until the call is answered. */
  outcome?: Failure['with'];
}

/** Thrown into a parked poll, so that a new failure meets it too. */
const INTERRUPTED = Symbol('interrupted');

export class BotApi {
  url = '';
  port = 0;
  latencyMs = 0;
  maxPollSeconds = 50;
  /** The variables that a client needs in order to trust this API. */
  readonly env: { NODE_EXTRA_CA_CERTS?: string } = {};
  /** Every accepted message of every bot, oldest first. */
  readonly sent: SentMessage[] = [];
  readonly calls: Call[] = [];
  readonly bots = new Map<string, Bot>();
  private readonly chats = new Map<number, Chat>([[OWNER_ID, { id: OWNER_ID }]]);
  private readonly failures = new Set<Failure>();
  private readonly frontEnds = new Map<FrontEnd, number>();

  addBot(token = `${8_100_000_001 + this.bots.size}:${`MadeUp${this.bots.size}`.padEnd(35, 'x')}`): Bot {
    const bot = new Bot(token, this.chats);
    this.bots.set(token, bot);
    return bot;
  }

  /** Makes a chat known to every bot, or replaces it. Any other chat is "not found" until someone writes from it. */
  addChat(chat: Chat): Chat {
    this.chats.set(chat.id, chat);
    if (chat.migratedTo && !this.chats.has(chat.migratedTo)) this.addChat({ id: chat.migratedTo });
    return chat;
  }

  callsTo(method: string, token?: string): Call[] {
    return this.calls.filter((call) => call.method === method && (!token || call.token === token));
  }

  /** Applies to a poll that is already parked, too. Returns a function that clears this failure. */
  fail(options: Failure): () => void {
    const failure = { ...options };
    this.failures.add(failure);
    for (const { token, queue } of this.bots.values()) {
      if (!takesEffect(failure) && applies(failure, token, 'getUpdates')) queue.abort(INTERRUPTED);
    }
    return () => void this.failures.delete(failure);
  }

  /** Requests that already hang stay hung. */
  clearFailures(): void {
    this.failures.clear();
  }

  /** Serves the same bots on one more loopback port, and returns it. */
  async listen({ port = 0, tls, ...options }: ListenOptions = {}): Promise<number> {
    const serve: RequestListener = (request, response) => this.serve(request, response).catch(() => response.destroy());
    const frontEnd = new FrontEnd(serve, tls === true ? this.makeTrustedCertificate() : tls, options);
    await once(frontEnd.server.listen(port, '127.0.0.1'), 'listening');
    const bound = (frontEnd.server.address() as AddressInfo).port;
    this.frontEnds.set(frontEnd, bound);
    return bound;
  }

  /** Closes every connection, as a restart of the proxy does. New ones are accepted. */
  dropConnections(): void {
    for (const frontEnd of this.frontEnds.keys()) frontEnd.dropConnections();
  }

  /** Drops every connection and refuses new ones. Bots and queues are kept. */
  async goDown(): Promise<void> {
    const closed = [...this.frontEnds.keys()].map(({ server }) => new Promise((resolve) => server.close(resolve)));
    this.dropConnections();
    for (const { queue } of this.bots.values()) queue.abort(new Error('The server went down'));
    await Promise.all(closed);
  }

  async comeBack(): Promise<void> {
    for (const [{ server }, port] of this.frontEnds) await once(server.listen(port, '127.0.0.1'), 'listening');
  }

  close(): Promise<void> {
    const trusted = this.env.NODE_EXTRA_CA_CERTS;
    if (trusted) rmSync(dirname(trusted), { recursive: true, force: true });
    return this.goDown();
  }

  private makeTrustedCertificate(): Certificate {
    const certificate = makeCertificate();
    this.env.NODE_EXTRA_CA_CERTS ??= join(mkdtempSync(join(tmpdir(), 'bot-api-')), 'trusted.pem');
    writeFileSync(this.env.NODE_EXTRA_CA_CERTS, certificate.cert, { flag: 'a' });
    return certificate;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    const [, token = '', name = ''] = decodeURIComponent(pathname).match(/^\/bot([^/]*)\/(.*)$/) ?? [];
    const call: Call = { token, method: canonicalName(name), args: {}, at: Date.now() };
    try {
      call.args = await readArguments(request, searchParams);
      this.calls.push(call);
      response.on('close', () => this.bots.get(token)?.queue.abandon(call.args));
      await this.answer(call, response);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      call.outcome = error.code;
      writeRefusal(response, error);
    }
  }

  private async answer(call: Call, response: ServerResponse): Promise<void> {
    if (this.latencyMs > 0) await sleep(this.latencyMs);
    const failure = this.takeFailure(call);
    let result: unknown;
    try {
      if (!failure || takesEffect(failure)) result = await this.execute(call);
    } catch (error) {
      if (error === INTERRUPTED) return this.answer(call, response);
      throw error;
    }
    call.outcome = failure?.with ?? 200;
    if (failure?.delayMs) await sleep(failure.delayMs, undefined, { ref: false });
    if (failure && failure.with !== 'late') writeFailure(response, failure.with, failure);
    else writeJson(response, 200, { ok: true, result });
  }

  private takeFailure({ token, method }: Call): Failure | undefined {
    const failure = [...this.failures].find((candidate) => applies(candidate, token, method));
    if (failure?.times !== undefined && --failure.times <= 0) this.failures.delete(failure);
    return failure;
  }

  private execute({ token, method, args }: Call): unknown {
    if (!/^\d+:/.test(token)) throw new Refusal(404, 'Not Found');
    const bot = this.bots.get(token);
    if (!bot || bot.revoked) throw new Refusal(401, 'Unauthorized');
    const run = METHODS[method];
    if (!run) throw new Refusal(404, 'Not Found: method not found');
    return run(bot, args, this);
  }
}

const takesEffect = (failure: Failure): boolean => failure.afterEffect || failure.with === 'late';

const applies = (failure: Failure, token: string, method: string): boolean =>
  (failure.token ?? token) === token && (failure.method ?? method) === method;

/** A Telegram Bot API on loopback, with the real one's rules and refusals. */
export async function startBotApi(
  options: ListenOptions & { latencyMs?: number; maxPollSeconds?: number } = {},
): Promise<BotApi> {
  const api = new BotApi();
  api.latencyMs = options.latencyMs ?? api.latencyMs;
  api.maxPollSeconds = options.maxPollSeconds ?? api.maxPollSeconds;
  api.port = await api.listen(options);
  api.url = `${options.tls ? 'https' : 'http'}://127.0.0.1:${api.port}`;
  return api;
}
