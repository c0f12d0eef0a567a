import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod/mini';

// The tool runs under claude and has no token. It hands each message to the bot, through a socket in a private folder.

const ToolRequest = z.object({ chat_id: z.union([z.number(), z.string()]), text: z.string() });
export type ToolRequest = z.infer<typeof ToolRequest>;

export interface ToolAnswer {
  text: string;
  isError: boolean;
}

/** A socket's path is limited to 107 bytes, so the folder is named by its descriptor. */
const socketIn = (folderFd: number): string => `/proc/self/fd/${folderFd}/tool.sock`;

/** Resolves with a function that stops it. */
export async function listenForTool(
  folder: string,
  answer: (request: ToolRequest) => Promise<ToolAnswer>,
): Promise<() => void> {
  const fd = openSync(folder, 'r');
  const server = createServer((incoming, response) => {
    json(incoming)
      .then(async (body) => response.end(JSON.stringify(await answer(ToolRequest.parse(body)))))
      .catch(() => response.destroy());
  });
  await once(server.listen(socketIn(fd)), 'listening');
  return () => {
    server.close().closeAllConnections();
    closeSync(fd);
  };
}

export async function handToBot(folder: string, body: ToolRequest): Promise<ToolAnswer> {
  const fd = openSync(folder, 'r');
  try {
    const outgoing = request({ socketPath: socketIn(fd), method: 'POST', agent: false }).end(JSON.stringify(body));
    const [response] = await once(outgoing, 'response');
    return (await json(response)) as ToolAnswer;
  } finally {
    closeSync(fd);
  }
}
