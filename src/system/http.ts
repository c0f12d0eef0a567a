import { unescape as unescapeUrl } from 'node:querystring';
import type { Dispatcher } from 'undici';
import { describeError, errorCode, UserError } from './errors.ts';
import { normalizeProxy } from './proxy.ts';

/** Used where HTTPS_PROXY and NO_PROXY are unset, as they are in a unit. */
export interface ProxySettings {
  proxy?: string;
  no_proxy?: string;
}

export interface HttpRequest {
  via: ProxySettings;
  method: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  body: string;
  headerBytes: number;
  /** The server's time, from its Date header. */
  serverWall?: number;
}

/** The request got no answer. Any other error of `request` means that this program could not make it. */
export class NetworkError extends Error {
  constructor(
    cause: unknown,
    readonly mayHaveArrived: boolean,
  ) {
    super(describeError(cause));
  }
}

const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_\w+|E(NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT|\w*(CERT|TLS|SSL|SIGNATURE)\w*)$/;

type Undici = typeof import('./undici-core.ts');
const clients = new Map<string, Promise<{ undici: Undici; dispatcher: Dispatcher }>>();

async function loadClient({ proxy, no_proxy }: ProxySettings): Promise<{ undici: Undici; dispatcher: Dispatcher }> {
  const [undici, v8] = await Promise.all([import('./undici-core.ts'), import('node:v8')]);
  // Optimising undici's WebAssembly parser would double the cost of a run that makes a few requests.
  // Set last, because a changed flag voids the code cache of whatever is loaded afterwards.
  v8.setFlagsFromString('--liftoff-only');
  const { env } = process;
  // undici knows SOCKS only as socks5, for which it lets the proxy resolve names as socks5h does.
  const usable = (text = ''): string => normalizeProxy(text)?.replace(/^socks5h/, 'socks5') ?? '';
  const options = {
    httpProxy: usable(env.http_proxy ?? env.HTTP_PROXY),
    httpsProxy: usable(env.https_proxy ?? env.HTTPS_PROXY) || usable(proxy),
    noProxy: env.no_proxy ?? env.NO_PROXY ?? no_proxy,
  };
  // undici calls its SOCKS support experimental, and would say so in the journal on every tick.
  if (options.httpsProxy.startsWith('socks')) process.removeAllListeners('warning');
  return { undici, dispatcher: new undici.EnvHttpProxyAgent(options) };
}

/** All of the project's HTTP. Honours HTTPS_PROXY and NO_PROXY. The deadline covers the whole exchange. */
export async function request(url: string, { via, timeoutMs, signal, ...options }: HttpRequest): Promise<HttpResponse> {
  const key = `${via.proxy} ${via.no_proxy}`;
  const client = clients.get(key) ?? loadClient(via);
  clients.set(key, client);
  const { undici, dispatcher } = await client;
  if (signal?.aborted) throw new NetworkError(signal.reason, false);
  const controller = new AbortController();
  const cancel = (): void => controller.abort(signal?.reason);
  const timer = setTimeout(
    () => controller.abort(new Error(`no answer in ${Math.round(timeoutMs / 1000)} s`)),
    timeoutMs,
  );
  signal?.addEventListener('abort', cancel);

  const exchange = async (): Promise<HttpResponse> => {
    // undici ignores a user and password in the address.
    const { username, password } = new URL(url);
    const basic = (username || password) && Buffer.from(unescapeUrl(`${username}:${password}`)).toString('base64');
    const { statusCode, headers, body } = await undici.request(url, {
      ...options,
      headers: { ...(basic && { authorization: `Basic ${basic}` }), ...options.headers },
      dispatcher,
      signal: controller.signal,
    });
    const headerBytes = Object.entries(headers).reduce((sum, [name, value]) => sum + `${name}: ${value}\r\n`.length, 0);
    return {
      status: statusCode,
      body: await body.text(),
      headerBytes,
      serverWall: Date.parse(String(headers.date)) || undefined,
    };
  };
  // undici notices an abort only once it has a connection.
  const aborted = new Promise<never>((_, reject) =>
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason)),
  );
  try {
    return await Promise.race([exchange(), aborted]);
  } catch (error) {
    // undici's parser is WebAssembly, which cannot start under a limit on the address space.
    if (/WebAssembly/.test(describeError(error)))
      throw new UserError(`The HTTP client cannot start: ${describeError(error)}`);
    throw new NetworkError(error, !NEVER_CONNECTED.test(errorCode(error) ?? ''));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', cancel);
  }
}
