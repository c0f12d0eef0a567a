import type { DatabaseFile } from '../listener/database.ts';
import { UserError } from '../system/errors.ts';
import { reading as say } from './lexicon.ts';
import type { ChatRow, MessageRow } from './schema.ts';
import { matchFor } from './search-terms.ts';

const NO_BOUND = Number.MAX_SAFE_INTEGER;

/** All reading from the message database. Lists come newest first; `before` is a message's `id`. */
export class Archive {
  constructor(private readonly file: DatabaseFile) {}

  chats(limit: number, skip: number): ChatRow[] {
    return this.select('SELECT * FROM chats ORDER BY last_date DESC, chat_id DESC LIMIT ? OFFSET ?', limit, skip);
  }

  /** By id or @username. */
  chat(name: number | string): ChatRow | undefined {
    const match = typeof name === 'number' ? 'chat_id = ?' : "'@' || username = ? COLLATE NOCASE";
    return this.select<ChatRow>(`SELECT * FROM chats WHERE ${match} ORDER BY last_date DESC LIMIT 1`, name)[0];
  }

  /** A group that became a supergroup has two ids and one history. The present id comes first. */
  idsOf({ chat_id, migrated_to }: ChatRow): number[] {
    const present = migrated_to ?? chat_id;
    const former = this.select<ChatRow>('SELECT * FROM chats WHERE migrated_to = ?', present);
    return [present, ...former.map((row) => row.chat_id)];
  }

  recent(chatIds: number[], limit: number, before?: number): MessageRow[] {
    const [start] =
      before === undefined
        ? chatIds.map((chat_id) => ({ chat_id, message_id: NO_BOUND }))
        : this.select<MessageRow>('SELECT * FROM messages WHERE id = ?', before);
    if (!start || !chatIds.includes(start.chat_id)) throw new UserError(say.badCursor);
    const page = 'SELECT * FROM messages WHERE chat_id = ? AND message_id < ? ORDER BY message_id DESC LIMIT ?';
    const rows: MessageRow[] = [];
    for (const id of chatIds.slice(chatIds.indexOf(start.chat_id))) {
      const bound = id === start.chat_id ? start.message_id : NO_BOUND;
      rows.push(...this.select<MessageRow>(page, id, bound, limit - rows.length));
    }
    return rows;
  }

  search(query: string, chatIds: number[] | undefined, limit: number, before = NO_BOUND): MessageRow[] {
    const match = matchFor(query, chatIds);
    if (!match) throw new UserError(say.emptyQuery);
    const found = 'SELECT rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?';
    // The driver binds a large number as a float, and FTS5 seeks only to an integer.
    return this.select(`SELECT * FROM messages WHERE id IN (${found}) ORDER BY id DESC`, match, BigInt(before), limit);
  }

  private select<Row>(sql: string, ...values: (string | number | bigint)[]): Row[] {
    return this.file.use((db) => db.prepare(sql).all(...values));
  }
}
