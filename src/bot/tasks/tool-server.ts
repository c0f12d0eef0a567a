import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import manifest from '../../../package.json';
import { describeError } from '../../system/errors.ts';
import { tool as say } from './lexicon.ts';
import { handToBot } from './tool-socket.ts';
import { SEND_TOOL, SERVER_NAME } from './tools.ts';

const LONGEST_TEXT = 100_000;
const inputSchema = z.object({
  chat_id: z.union([z.number(), z.string()]).describe(say.chatId),
  text: z.string().max(LONGEST_TEXT).describe(say.text),
});

/** Serves send_to_telegram on stdio to the claude of the task whose files are in `folder`. */
export function serveTaskTool(folder: string): void {
  serveStdio(() => {
    const server = new McpServer({ name: SERVER_NAME, version: manifest.version });
    server.registerTool(SEND_TOOL, { description: say.description, inputSchema }, async (input) => {
      const { text, isError } = await handToBot(folder, input).catch((error: unknown) => ({
        text: say.botGone(describeError(error)),
        isError: true,
      }));
      return { content: [{ type: 'text', text }], isError };
    });
    return server;
  });
}
