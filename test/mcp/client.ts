import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { startBotApi } from '../support/bot-api.ts';
import { CLI_PATH } from '../support/cli.ts';

/** A scratch home and a loopback Telegram with one bot, to which real MCP clients connect through the built command. */
export async function startMcpWorld() {
  const api = await startBotApi();
  const bot = api.addBot();
  const home = mkdtempSync(join(tmpdir(), 'mcp-'));
  const folder = join(home, `.local/state/mcp-watchdog/mcp-${bot.id}`);
  const env = { HOME: home, WATCHDOG_TELEGRAM_API: api.url, TELEGRAM_BOT_TOKEN: bot.token };
  const clients = [];

  /** With `answer`, the client can ask a person. */
  async function connect({ answer = undefined, negotiation = 'legacy', variables = {} } = {}) {
    const client = new Client(
      { name: 'test', version: '1' },
      { capabilities: answer ? { elicitation: {} } : {}, versionNegotiation: { mode: negotiation } },
    );
    if (answer) client.setRequestHandler('elicitation/create', ({ params }) => answer(params));
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [CLI_PATH, 'mcp'],
      env: { ...env, ...variables },
      cwd: home,
      stderr: 'ignore',
    });
    clients.push(client);
    await client.connect(transport);
    const use = async (name, args = {}) => {
      const { content, isError = false } = await client.callTool({ name, arguments: args });
      const [text, ...notes] = content.map((block) => block.text);
      return { text, notes: notes.join('\n'), isError };
    };
    return { client, use, pid: transport.pid };
  }

  async function close() {
    await Promise.all(clients.map((client) => client.close()));
    await api.close();
    rmSync(home, { recursive: true });
  }
  return { api, bot, home, folder, env, connect, close };
}

/** A chat's whole history as texts, oldest first, by paging back. */
export async function readAll(use, chat_id, limit = 1000) {
  const pages = [];
  let before: string | undefined;
  do {
    const { text, notes } = await use('get_recent_messages', { chat_id, limit, before });
    pages.unshift(text.split('\n').map((line) => line.replace(/^.*?\): /, '')));
    before = /before=(\d+)/.exec(notes)?.[1];
  } while (before);
  return pages.flat();
}
