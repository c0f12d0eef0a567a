import { describeError, redact } from '../../system/errors.ts';
import { failure, type Result } from '../../system/result.ts';
import type { Chat } from '../chat.ts';
import { splitMarkdown } from '../markdown.ts';
import { tool as say } from './lexicon.ts';
import type { ToolAnswer, ToolRequest } from './tool-socket.ts';

const MOST_MESSAGES = 200;

/** Takes a task's messages to the chat that asked, and to no other, in the order they were written. */
export class Relay {
  sent = 0;
  /** Whether the latest message arrived. */
  last: Result = { ok: true };

  constructor(
    private readonly chat: Chat,
    public idle: Promise<unknown>,
    private readonly signal: AbortSignal,
  ) {}

  send(request: ToolRequest): Promise<ToolAnswer> {
    const sending = this.idle.then(async () => {
      this.last = await this.deliver(request);
      return { isError: !this.last.ok, text: this.last.ok ? say.sent : this.last.reason };
    });
    this.idle = sending;
    return sending;
  }

  private async deliver({ chat_id, text }: ToolRequest): Promise<Result> {
    if (String(chat_id).trim() !== String(this.chat.id)) return failure(say.otherChat(this.chat.id));
    const parts = splitMarkdown(redact(text));
    if (parts.length === 0) return failure(say.empty);
    if (this.sent + parts.length > MOST_MESSAGES) return failure(say.tooMany(MOST_MESSAGES));
    for (const [index, part] of parts.entries()) {
      try {
        await this.chat.sendMarkdown(part, this.signal);
      } catch (error) {
        return failure(say.failed(describeError(error), index, parts.length));
      }
      this.sent++;
    }
    return { ok: true };
  }
}
