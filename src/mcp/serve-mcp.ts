import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import manifest from '../../package.json';
import { loadSettings } from '../config/settings.ts';
import { followDatabase } from '../listener/database.ts';
import { Listener } from '../listener/listener.ts';
import { refuseSessionToken } from '../listener/session-token.ts';
import { SECOND } from '../system/duration.ts';
import { describeError } from '../system/errors.ts';
import { attempt, refuseRootInUserFolder } from '../system/files.ts';
import { log } from '../system/log.ts';
import { Archive } from './archive.ts';
import { registerChatInfo } from './chat-info.ts';
import { server as say } from './lexicon.ts';
import { timeFormatIn } from './lines.ts';
import { registerReadTools } from './read-tools.ts';
import { RECORDED_UPDATES, Recorder } from './recorder.ts';
import { MESSAGES } from './schema.ts';
import { SendQueue } from './send-queue.ts';
import { registerSendTool } from './send-tool.ts';
import { loadMcpSettings } from './settings.ts';
import type { ToolContext } from './tool.ts';

function waitForShutdown(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, resolve);
    // The SDK pauses stdin for good when it gives up on the client, as it does after a line of over 10 MiB.
    for (const event of ['end', 'close', 'pause']) process.stdin.once(event, resolve);
    process.stdout.once('error', resolve);
  });
}

function createServer(context: ToolContext, queue: SendQueue): McpServer {
  const { name, version } = manifest;
  const server = new McpServer({ name, version }, { instructions: say.instructions(context.settings.timeZone) });
  registerReadTools(server, context);
  registerChatInfo(server, context);
  registerSendTool(server, context, queue);
  return server;
}

/** Serves MCP on stdio, and records the bot's chats, until the client leaves. */
export async function serveMcp(dotenv: string | undefined): Promise<void> {
  const general = loadSettings();
  if (general.problem) log('warning', general.problem);
  const settings = loadMcpSettings(process.env, general, dotenv);
  const { token, folder, pollSeconds } = settings;
  const checkToken = (): void =>
    refuseSessionToken(attempt(loadSettings) ?? general, token, 'TELEGRAM_BOT_TOKEN', folder);
  checkToken();
  refuseRootInUserFolder(folder);

  const bot = { api: general, token };
  const unseen: string[] = [];
  const announce = (notice: string): void => {
    log('notice', notice);
    unseen.push(notice);
  };
  const database = await followDatabase(settings.dbPath, MESSAGES, token, announce);
  const recorder = new Recorder(database);
  const stopped = waitForShutdown();
  const listener = new Listener({
    bot,
    folder,
    allowedUpdates: RECORDED_UPDATES,
    store: recorder,
    pollSeconds,
    checkToken,
    onWebhookDeleted: (notice) => unseen.push(notice),
  });
  const context: ToolContext = {
    bot,
    settings,
    recorder,
    archive: new Archive(database),
    formatTime: timeFormatIn(settings.timeZone),
    ready: Promise.race([listener.caughtUp, sleep(3 * SECOND)]),
    takeNotices: () => [...unseen.splice(0), ...(listener.problem ? [listener.problem] : [])].map(say.notice),
  };
  const queue = new SendQueue(bot, recorder);
  serveStdio(() => createServer(context, queue), { onerror: (error) => log('warning', describeError(error)) });

  await stopped;
  await listener.stop();
  // A message that is being sent should still be recorded.
  await Promise.race([queue.idle, sleep(2 * SECOND)]);
}
