import type { Chat, Message, Update } from '@grammyjs/types';
import { commitWithOffset, type Database, inTransaction, readOffset } from '../listener/database.ts';
import type { UpdateStore, UpdateType } from '../listener/listener.ts';
import { nameOf, textOf } from './message-text.ts';
import { termsOf } from './search-terms.ts';

const MESSAGE_UPDATES = ['message', 'edited_message', 'channel_post', 'edited_channel_post'] as const;
export const RECORDED_UPDATES: UpdateType[] = [...MESSAGE_UPDATES, 'my_chat_member'];

const SQL = {
  saveChat: `INSERT INTO chats (chat_id, type, name, username) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET type = excluded.type, name = excluded.name, username = excluded.username`,
  countMessage: 'UPDATE chats SET message_count = message_count + 1, last_date = max(last_date, ?) WHERE chat_id = ?',
  migrate: 'UPDATE chats SET migrated_to = ? WHERE chat_id = ?',
  add: `INSERT OR IGNORE INTO messages (chat_id, message_id, date, edit_date, sender_id, sender_name, text)
    VALUES (?, ?, ?, ?, ?, ?, ?)`,
  edit: `UPDATE messages SET text = :text, edit_date = :edited
    WHERE chat_id = :chat AND message_id = :message AND edit_date <= :edited RETURNING id`,
  index: 'INSERT OR REPLACE INTO search (rowid, terms) VALUES (?, ?)',
};

/** The driver would end a text at its first NUL. */
const storable = (text: string): string => text.replaceAll('\0', '\uFFFD');

/** All writing to the message database. Recording anything twice changes nothing. */
export class Recorder implements UpdateStore {
  readonly destination: string;
  private readonly statements: Record<keyof typeof SQL, ReturnType<Database['prepare']>>;

  constructor(private readonly db: Database) {
    this.destination = db.location() ?? '';
    const prepared = Object.entries(SQL).map(([name, sql]) => [name, db.prepare(sql)]);
    this.statements = Object.fromEntries(prepared);
  }

  readOffset(): number {
    return readOffset(this.db);
  }

  commit(updates: Update[], offset: number): void {
    commitWithOffset(this.db, offset, () => {
      const unindexed: [number, string][] = [];
      for (const update of updates) {
        const kind = MESSAGE_UPDATES.find((each) => update[each]);
        if (kind) this.saveMessage(update[kind] as Message, kind.startsWith('edited'), unindexed);
        if (update.my_chat_member) this.saveChat(update.my_chat_member.chat);
      }
      this.index(unindexed);
    });
  }

  /** Telegram sends a bot no update for its own messages. */
  recordSent(message: Message): void {
    inTransaction(this.db, () => {
      const unindexed: [number, string][] = [];
      this.saveMessage(message, false, unindexed);
      this.index(unindexed);
    });
  }

  recordMigration(from: number, to: number): void {
    this.statements.migrate.run(to, from);
  }

  /** After the other writes, since a statement that could be undone makes FTS5 flush what it has gathered. */
  private index(entries: [number, string][]): void {
    for (const entry of entries) this.statements.index.run(...entry);
  }

  private saveChat(chat: Chat, name = nameOf(chat)): void {
    this.statements.saveChat.run(chat.id, chat.type ?? null, storable(name), chat.username ?? null);
  }

  private saveMessage(message: Message, isEdit: boolean, unindexed: [number, string][]): void {
    const { add, edit, countMessage } = this.statements;
    const { chat, message_id, date } = message;
    // For a channel or an anonymous admin, `from` is only a stand-in.
    const sender = message.sender_chat ?? message.from ?? chat;
    const text = storable(textOf(message));
    const edited = message.edit_date ?? 0;
    this.saveChat(chat, message.new_chat_title);
    if (message.migrate_to_chat_id) this.recordMigration(chat.id, message.migrate_to_chat_id);
    if (message.migrate_from_chat_id) this.recordMigration(message.migrate_from_chat_id, chat.id);

    const added = add.run(chat.id, message_id, date, edited, sender.id, storable(nameOf(sender)), text);
    if (added.changes > 0) {
      countMessage.run(date, chat.id);
      unindexed.push([Number(added.lastInsertRowid), termsOf(text, chat.id)]);
    } else if (isEdit) {
      const [row] = edit.all({ text, edited, chat: chat.id, message: message_id });
      if (row) unindexed.push([row.id, termsOf(text, chat.id)]);
    }
  }
}
