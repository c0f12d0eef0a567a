import type { Chat, Message, Update } from '@grammyjs/types';
import { commitWithOffset, type Database, type DatabaseFile, inTransaction, readOffset } from '../listener/database.ts';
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

type Statements = Record<keyof typeof SQL, ReturnType<Database['prepare']>>;

function saveChat(statements: Statements, chat: Chat, name = nameOf(chat)): void {
  statements.saveChat.run(chat.id, chat.type ?? null, storable(name), chat.username ?? null);
}

/** Returns the row's id and search terms, when the message is new or its text has changed. */
function saveMessage(statements: Statements, message: Message, isEdit: boolean): [number, string] | undefined {
  const { add, edit, countMessage, migrate } = statements;
  const { chat, message_id, date } = message;
  // For a channel or an anonymous admin, `from` is only a placeholder.
  const sender = message.sender_chat ?? message.from ?? chat;
  const text = storable(textOf(message));
  const edited = message.edit_date ?? 0;
  saveChat(statements, chat, message.new_chat_title);
  if (message.migrate_to_chat_id) migrate.run(message.migrate_to_chat_id, chat.id);
  if (message.migrate_from_chat_id) migrate.run(chat.id, message.migrate_from_chat_id);

  const added = add.run(chat.id, message_id, date, edited, sender.id, storable(nameOf(sender)), text);
  if (added.changes > 0) {
    countMessage.run(date, chat.id);
    return [Number(added.lastInsertRowid), termsOf(text, chat.id)];
  }
  const [row] = isEdit ? edit.all({ text, edited, chat: chat.id, message: message_id }) : [];
  return row && [row.id, termsOf(text, chat.id)];
}

function saveUpdates(statements: Statements, updates: Omit<Update, 'update_id'>[]): void {
  const unindexed = updates.map((update) => {
    if (update.my_chat_member) saveChat(statements, update.my_chat_member.chat);
    const kind = MESSAGE_UPDATES.find((each) => update[each]);
    return kind && saveMessage(statements, update[kind] as Message, kind.startsWith('edited'));
  });
  // Indexed last, because FTS5 flushes its buffer to disk before each write to another table.
  for (const entry of unindexed) if (entry) statements.index.run(...entry);
}

/** All writing to the message database. Recording anything twice changes nothing. */
export class Recorder implements UpdateStore {
  readonly destination: string;
  private readonly prepared = new WeakMap<Database, Statements>();

  constructor(private readonly file: DatabaseFile) {
    this.destination = file.use((db) => db.location()) ?? file.path;
  }

  readOffset(): number {
    return this.file.use(readOffset);
  }

  commit(updates: Update[], offset: number): void {
    this.file.use((db) => commitWithOffset(db, offset, () => saveUpdates(this.statementsOf(db), updates)));
  }

  /** Telegram sends a bot no update for its own messages. */
  recordSent(message: Message): void {
    const update = { message: message as Update['message'] };
    this.file.use((db) => inTransaction(db, () => saveUpdates(this.statementsOf(db), [update])));
  }

  recordMigration(from: number, to: number): void {
    this.file.use((db) => this.statementsOf(db).migrate.run(to, from));
  }

  private statementsOf(db: Database): Statements {
    const statements =
      this.prepared.get(db) ?? Object.fromEntries(Object.entries(SQL).map(([name, sql]) => [name, db.prepare(sql)]));
    this.prepared.set(db, statements as Statements);
    return statements as Statements;
  }
}
