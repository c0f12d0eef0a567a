import { type Json, Refusal, unixTime } from './protocol.ts';
import { UpdateQueue } from './update-queue.ts';

/** A made-up user whose private chat every bot knows from the start. */
export const OWNER_ID = 700_100_200;

export interface Chat {
  id: number;
  /** By default it follows from the id's range. */
  type?: 'private' | 'group' | 'supergroup' | 'channel';
  title?: string;
  first_name?: string;
  username?: string;
  /** Thread ids that exist. Giving any makes a supergroup a forum. */
  topics?: number[];
  memberCount?: number;
  migratedTo?: number;
}

export interface SentMessage {
  token: string;
  chatId: number;
  messageId: number;
  threadId?: number;
  /** The id of the message that it quotes. Unset when that message is gone. */
  replyTo?: number;
  /** The present text, without markup. */
  text: string;
  replyMarkup?: Json;
  /** The arguments of the sendMessage call. */
  args: Json;
  at: number;
  /** Every text the message has had, the first included. */
  versions: string[];
  edits: { text: string; replyMarkup?: Json; at: number }[];
  deleted: boolean;
}

export function describeChat({ id, type, title, first_name, username, topics }: Chat): Json {
  if (id > 0) return { id, type: 'private', first_name: first_name ?? 'Tester', username };
  const kind = type ?? (id < -1e12 ? 'supergroup' : 'group');
  return { id, type: kind, title: title ?? 'Test group', username, is_forum: topics ? true : undefined };
}

const user = (id: number): Json => ({ id, is_bot: false, first_name: 'Tester' });

export class Bot {
  readonly id: number;
  readonly username: string;
  readonly queue = new UpdateQueue();
  readonly sent: SentMessage[] = [];
  /** Users who have blocked this bot, and groups that have kicked it. */
  readonly blockedBy = new Set<number>();
  readonly openCallbacks = new Set<string>();
  /** Ids of the messages that people wrote, by chat. One that the bot deletes is removed. */
  readonly received = new Map<number, Set<number>>();
  commands: Json[] = [];
  webhookUrl = '';
  revoked = false;
  private lastMessageId = 0;

  constructor(
    readonly token: string,
    readonly chats: Map<number, Chat>,
  ) {
    this.id = Number.parseInt(token, 10);
    this.username = `test${this.id}_bot`;
  }

  get user(): Json {
    return { id: this.id, is_bot: true, first_name: 'Test bot', username: this.username };
  }

  /** Telegram's `pending_update_count`. */
  get pending(): number {
    return this.queue.size;
  }

  /** Whether a long poll is waiting now. */
  get isPolled(): boolean {
    return this.queue.isParked;
  }

  nextMessageId(): number {
    return ++this.lastMessageId;
  }

  pushUpdate(content: Json): Json {
    return this.queue.push(content);
  }

  /** A person writes, by default the owner in private. Other fields go into the message as given. */
  pushMessage(text: string | undefined, options: { chatId?: number; fromId?: number } & Json = {}): Json {
    const { chatId = options.fromId ?? OWNER_ID, fromId = chatId > 0 ? chatId : OWNER_ID, ...fields } = options;
    const chat = this.chats.get(chatId) ?? { id: chatId };
    this.chats.set(chatId, chat);
    const command = text?.match(/^\/[\w@]+/)?.[0];
    const message = {
      message_id: this.nextMessageId(),
      from: user(fromId),
      chat: describeChat(chat),
      date: unixTime(),
      text,
      ...(command && { entities: [{ type: 'bot_command', offset: 0, length: command.length }] }),
      ...fields,
    };
    this.received.set(chatId, (this.received.get(chatId) ?? new Set<number>()).add(message.message_id));
    return this.pushUpdate({ message });
  }

  /** A person presses a button under one of this bot's messages. */
  pushCallback(data: string, message: SentMessage, fromId = OWNER_ID): Json {
    const id = `9${this.queue.nextId}`;
    this.openCallbacks.add(id);
    const query = { id, from: user(fromId), message: this.describe(message), chat_instance: '1', data };
    return this.pushUpdate({ callback_query: query });
  }

  setWebhook(url: string): void {
    this.webhookUrl = url;
    if (url) this.queue.evict('Conflict: terminated by setWebhook request');
  }

  /** Every call gets 401 until `revoked` is set to false. Setting it to true instead leaves a parked poll waiting. */
  revoke(): void {
    this.revoked = true;
    this.queue.abort(new Refusal(401, 'Unauthorized'));
  }

  describe({ messageId, chatId, threadId, at, text, replyMarkup, edits }: SentMessage): Json {
    return {
      message_id: messageId,
      message_thread_id: threadId,
      from: this.user,
      chat: describeChat(this.chats.get(chatId) ?? { id: chatId }),
      date: Math.floor(at / 1000),
      edit_date: edits.length > 0 ? unixTime() : undefined,
      text,
      reply_markup: replyMarkup,
    };
  }
}
