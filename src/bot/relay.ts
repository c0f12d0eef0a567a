import { describeError, redact } from '../system/errors.ts';
import type { Chat } from './chat.ts';
import { tool as say } from './lexicon.ts';
import { splitMarkdown } from './markdown.ts';
import type { ToolAnswer, ToolRequest } from './tool-socket.ts';

const MOST_MESSAGES = 200;

/** Takes a task's messages to the chat that asked, and to no other, in the order they were written. */
export class Relay {
  sent = 0;
  /** Why the latest message did not arrive, if it did not. */
  problem: string | undefined;

  constructor(
    private readonly chat: Chat,
    public idle: Promise<unknown>,
    private readonly signal: AbortSignal,
  ) {}

  send(request: ToolRequest): Promise<ToolAnswer> {
    const sending = this.idle.then(async () => {
      this.problem = await this.deliver(request);
      return { isError: this.problem !== undefined, text: this.problem ?? say.sent };
    });
    this.idle = sending;
    return sending;
  }

  private async deliver({ chat_id, text }: ToolRequest): Promise<string | undefined> {
    if (String(chat_id).trim() !== String(this.chat.id)) return say.otherChat(this.chat.id);
    const parts = splitMarkdown(redact(text));
    if (parts.length === 0) return say.empty;
    if (this.sent + parts.length > MOST_MESSAGES) return say.tooMany(MOST_MESSAGES);
    for (const [index, part] of parts.entries()) {
      const problem = await this.chat.sendMarkdown(part, this.signal).catch(describeError);
      if (problem) return say.failed(problem, index, parts.length);
      this.sent++;
    }
    return undefined;
  }
}
