import { randomUUID } from 'node:crypto';
import {
  acceptedContent,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { MINUTE } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { call } from '../telegram/client.ts';
import { splitText } from '../telegram/text.ts';
import { parameter, sending as say, tools } from './lexicon.ts';
import { label, visible } from './lines.ts';
import { nameOf } from './message-text.ts';
import type { SendQueue } from './send-queue.ts';
import { ChatId, parseChatId, respond, type ToolContext, textUpTo } from './tool.ts';

const LONGEST_TEXT = 100_000;
const QUESTION_LIFETIME = 15 * MINUTE;
const Input = z.object({ chat_id: ChatId, text: textUpTo(LONGEST_TEXT).describe(parameter.text) });
const annotations = { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true };

interface Question {
  /** As the client named it. */
  chat: number | string;
  /** As the person was shown it. */
  chatId: number;
  text: string;
}

/** Since protocol 2026-07-28, capabilities come with each request instead of once. */
function canAsk(server: McpServer, { mcpReq }: ServerContext): boolean {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities> | undefined;
  const { elicitation } = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.server.getClientCapabilities() ?? {};
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

export function registerSendTool(server: McpServer, context: ToolContext, queue: SendQueue): void {
  // The handler runs again with the answer. An answer is valid once, and only for the chat and text that were shown.
  const questions = new Map<string, Question>();

  async function ask(chat: number | string, text: string, partCount: number): Promise<InputRequiredResult> {
    const found = await call(context.bot, 'getChat', { chat_id: chat });
    const requestState = randomUUID();
    questions.set(requestState, { chat, chatId: found.id, text });
    setTimeout(() => questions.delete(requestState), QUESTION_LIFETIME).unref();
    const confirm = inputRequired.elicit({
      message: say.question(
        label(nameOf(found), found.id),
        found.type,
        partCount,
        visible(text.replaceAll('\r\n', '\n')),
      ),
      requestedSchema: {
        type: 'object',
        properties: { confirm: { type: 'boolean', title: say.confirm } },
        required: ['confirm'],
      },
    });
    return inputRequired({ inputRequests: { confirm }, requestState });
  }

  async function send(input: z.infer<typeof Input>, request: ServerContext): Promise<string[] | InputRequiredResult> {
    const { inputResponses, signal } = request.mcpReq;
    const chat = parseChatId(input.chat_id);
    const parts = splitText(input.text);
    if (parts.length === 0) throw new UserError(say.empty);
    if (context.settings.autoApprove) return queue.send(chat, parts, signal);
    if (!canAsk(server, request)) throw new UserError(say.cannotAsk);

    const key = String(request.mcpReq.requestState());
    const question = questions.get(key);
    questions.delete(key);
    if (question?.chat !== chat || question.text !== input.text) return ask(chat, input.text, parts.length);
    if (acceptedContent(inputResponses, 'confirm')?.confirm !== true) throw new UserError(say.declined);
    return queue.send(question.chatId, parts, signal);
  }

  server.registerTool('send_message', { ...tools.send, inputSchema: Input, annotations }, (input, request) =>
    respond(context, () => send(input, request)),
  );
}
