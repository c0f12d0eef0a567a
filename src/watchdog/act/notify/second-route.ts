import { hostname } from 'node:os';
import type { Settings } from '../../../config/settings.ts';
import { request } from '../../../system/http.ts';
import type { Notice } from '../../model/notice.ts';
import { isSession } from '../../model/state.ts';

async function postJson(via: Settings, url: string, body: unknown, timeoutMs: number, bearer?: string): Promise<void> {
  const headers = { 'content-type': 'application/json', ...(bearer && { authorization: `Bearer ${bearer}` }) };
  const { status } = await request(url, { via, method: 'POST', headers, body: JSON.stringify(body), timeoutMs });
  if (status >= 300) throw new Error(`HTTP ${status}`);
}

export type SecondRoute = (text: string, notices: Omit<Notice, 'id'>[], timeoutMs: number) => Promise<void>;

/** The configured ways to reach the owner without Telegram, by name. */
export function secondRoutes(settings: Settings): [string, SecondRoute][] {
  const { ntfy_url, ntfy_token, webhook_url } = settings;
  const routes: [string, SecondRoute][] = [];
  if (ntfy_url) {
    // As JSON to the root address, since ntfy's headers cannot carry all text.
    const root = new URL(ntfy_url);
    const topic = root.pathname.split('/').at(-1);
    root.pathname = root.pathname.replace(/[^/]*$/, '');
    routes.push([
      'ntfy',
      (message, notices, timeoutMs) => {
        const priority = notices.every(({ silent }) => silent) ? 2 : notices.some(({ fault }) => fault) ? 4 : 3;
        return postJson(
          settings,
          root.href,
          { topic, title: `mcp-watchdog on ${hostname()}`, message, priority },
          timeoutMs,
          ntfy_token,
        );
      },
    ]);
  }
  if (webhook_url) {
    routes.push([
      'webhook',
      (text, all, timeoutMs) => {
        const notices = all.map(({ subject, fault, text }) => ({
          session: isSession(subject) ? subject : null,
          fault: fault ?? null,
          text,
        }));
        return postJson(settings, webhook_url, { version: 1, host: hostname(), text, notices }, timeoutMs);
      },
    ]);
  }
  return routes;
}
