// The two parts of undici that are used. Its index also loads fetch, WebSocket, caches and mocks, which would add
// more than a Node start of CPU time to every tick that makes a request.

import type { Dispatcher } from 'undici';
import apiRequest from 'undici/lib/api/api-request.js';
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js';

export { EnvHttpProxyAgent };

type Options = Omit<Dispatcher.RequestOptions, 'origin' | 'path'> & { dispatcher: Dispatcher };

export function request(url: string, { dispatcher, ...options }: Options): Promise<Dispatcher.ResponseData> {
  const { origin, pathname, search } = new URL(url);
  return apiRequest.call(dispatcher, { ...options, origin, path: `${pathname}${search}` });
}
