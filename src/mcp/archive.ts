import type { Database } from '../listener/database.ts';
import { UserError } from '../system/errors.ts';
import { reading as say } from './lexicon.ts';
import type { ChatRow, MessageRow } from './schema.ts';
import { matchFor } from './search-terms.ts';

const NO_BOUND = Number.MAX_SAFE_INTEGER;

/** All reading from the message database. Lists come newest first; `before` is a message's `id`. */
export class Archive {
  constructor(private readonly db: Database) {}

  chats(limit: number, skip: number): ChatRow[] {
    return this.db
      .prepare('SELECT * FROM chats ORDER BY last_date DESC, chat_id DESC LIMIT ? OFFSET ?')
      .all(limit, skip);
  }

  /** By id or @username. */
  chat(name: number | string): ChatRow | undefined {
    return typeof name === 'number'
      ? this.db.prepare('SELECT * FROM chats WHERE chat_id = ?').get(name)
      : this.db
          .prepare("SELECT * FROM chats WHERE '@' || username = ? COLLATE NOCASE ORDER BY last_date DESC")
          .get(name);
  }

  /** A group that became a supergroup has two ids and one history. The present id comes first. */
  idsOf({ chat_id, migrated_to }: ChatRow): number[] {
    const present = migrated_to ?? chat_id;
    const former = this.db.prepare('SELECT chat_id FROM chats WHERE migrated_to = ?').all(present);
    return [present, ...former.map((row) => row.chat_id)];
  }

  recent(chatIds: number[], limit: number, before?: number): MessageRow[] {
    const start =
      before === undefined
        ? { chat_id: chatIds[0], message_id: NO_BOUND }
        : this.db.prepare('SELECT chat_id, message_id FROM messages WHERE id = ?').get(before);
    if (!chatIds.includes(start?.chat_id)) throw new UserError(say.badCursor);
    const page = this.db.prepare(
      'SELECT * FROM messages WHERE chat_id = ? AND message_id < ? ORDER BY message_id DESC LIMIT ?',
    );
    const rows: MessageRow[] = [];
    for (const id of chatIds.slice(chatIds.indexOf(start.chat_id))) {
      rows.push(...page.all(id, id === start.chat_id ? start.message_id : NO_BOUND, limit - rows.length));
    }
    return rows;
  }

  search(query: string, chatIds: number[] | undefined, limit: number, before = NO_BOUND): MessageRow[] {
    const match = matchFor(query, chatIds);
    if (!match) throw new UserError(say.emptyQuery);
    // The driver binds a large number as a float, and FTS5 seeks only to an integer.
    const found = 'SELECT rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?';
    return this.db
      .prepare(`SELECT * FROM messages WHERE id IN (${found}) ORDER BY id DESC`)
      .all(match, BigInt(before), limit);
  }
}
