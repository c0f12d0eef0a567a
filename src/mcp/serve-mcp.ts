import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import manifest from '../../package.json';
import { loadSettings } from '../config/settings.ts';
import { openDatabase } from '../listener/database.ts';
import { Listener } from '../listener/listener.ts';
import { refusePluginToken } from '../listener/session-token.ts';
import { SECOND } from '../system/duration.ts';
import { describeError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { Archive } from './archive.ts';
import { registerChatInfo } from './chat-info.ts';
import { server as say } from './lexicon.ts';
import { clockIn } from './lines.ts';
import { Outbox } from './outbox.ts';
import { registerReadTools } from './read-tools.ts';
import { RECORDED_UPDATES, Recorder } from './recorder.ts';
import { MESSAGES } from './schema.ts';
import { registerSendTool } from './send-tool.ts';
import { loadBridgeSettings } from './settings.ts';
import type { Bridge } from './tool.ts';

function untilToldToStop(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, resolve);
    process.stdin.once('end', resolve).once('close', resolve);
    process.stdout.once('error', resolve);
  });
}

function createServer(bridge: Bridge, outbox: Outbox): McpServer {
  const { name, version } = manifest;
  const server = new McpServer({ name, version }, { instructions: say.instructions(bridge.settings.timeZone) });
  registerReadTools(server, bridge);
  registerChatInfo(server, bridge);
  registerSendTool(server, bridge, outbox);
  return server;
}

/** Serves MCP on stdio, and records the bot's chats, until the client leaves. */
export async function serveMcp(dotenv: string | undefined): Promise<void> {
  const general = loadSettings();
  const settings = loadBridgeSettings(process.env, general.state_dir, dotenv);
  const { token, folder, pollSeconds } = settings;
  const checkToken = (): void => refusePluginToken(general, token, 'TELEGRAM_BOT_TOKEN');
  checkToken();

  const bot = { api: general, token };
  const db = await openDatabase(settings.dbPath, MESSAGES, token);
  const recorder = new Recorder(db);
  const unseen: string[] = [];
  const stopped = untilToldToStop();
  const listener = new Listener({
    bot,
    folder,
    allowedUpdates: RECORDED_UPDATES,
    store: recorder,
    pollSeconds,
    checkToken,
    onWebhookDeleted: (notice) => unseen.push(notice),
  });
  const bridge: Bridge = {
    bot,
    settings,
    recorder,
    archive: new Archive(db),
    clock: clockIn(settings.timeZone),
    ready: Promise.race([listener.caughtUp, sleep(3 * SECOND)]),
    takeNotices: () => [...unseen.splice(0), ...(listener.problem ? [listener.problem] : [])].map(say.notice),
  };
  const outbox = new Outbox(bot, recorder);
  serveStdio(() => createServer(bridge, outbox), { onerror: (error) => log('warning', describeError(error)) });

  await stopped;
  await listener.stop();
  // A message that is on its way should still be recorded.
  await Promise.race([outbox.idle, sleep(2 * SECOND)]);
  db.close();
}
