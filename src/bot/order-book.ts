import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { commitWithOffset, type Database, openDatabase, readOffset, type Schema } from '../listener/database.ts';
import { isDamaged, isDiskTrouble } from '../listener/database-errors.ts';
import { describeError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { log } from '../system/log.ts';
import { botId } from '../telegram/client.ts';
import { journal } from './lexicon.ts';
import type { Order } from './order.ts';

export interface BookedOrder {
  order: Order;
  isStarted: boolean;
  /** Absent for an order that arrived while the disk could not be written. */
  row?: { db: Database; id: number };
}

const ORDERS: Schema = {
  name: 'bot',
  version: 1,
  sql: 'CREATE TABLE orders (id INTEGER PRIMARY KEY, body TEXT NOT NULL, is_started INTEGER NOT NULL DEFAULT 0)',
};

/**
 * Holds each order from its arrival to its answer, so that a crash neither loses nor repeats it. While the disk cannot
 * be written it holds nothing, and orders are still carried out.
 */
export class OrderBook {
  private db: Database | undefined;
  private hasGivenUp = false;
  /** Used while there is no database. */
  private unsavedOffset = 0;

  private constructor(
    readonly path: string,
    private readonly token: string,
  ) {}

  static async open(folder: string, token: string): Promise<OrderBook> {
    const book = new OrderBook(join(folder, `orders-${botId(token)}.db`), token);
    await book.connect();
    return book;
  }

  readOffset(): number {
    return this.use(this.db, readOffset) ?? this.unsavedOffset;
  }

  async add(orders: Order[], offset: number): Promise<BookedOrder[]> {
    if (!this.db) await this.connect();
    this.unsavedOffset = offset;
    const saved = this.use(this.db, (db) => {
      const insert = db.prepare('INSERT INTO orders (body) VALUES (?)');
      const save = (order: Order): BookedOrder => {
        const id = Number(insert.run(JSON.stringify({ ...order, message: undefined })).lastInsertRowid);
        return { order, isStarted: false, row: { db, id } };
      };
      return commitWithOffset(db, offset, () => orders.map(save));
    });
    if (saved && this.hasGivenUp) log('notice', journal.bookIsBack);
    this.hasGivenUp &&= !saved;
    return saved ?? orders.map((order) => ({ order, isStarted: false }));
  }

  unanswered(): BookedOrder[] {
    const read = (db: Database): BookedOrder[] =>
      db
        .prepare('SELECT * FROM orders ORDER BY id')
        .all()
        .map(({ id, body, is_started }) => ({ order: JSON.parse(body), isStarted: is_started === 1, row: { db, id } }));
    return this.use(this.db, read) ?? [];
  }

  markStarted({ row }: BookedOrder): void {
    this.use(row?.db, (db) => db.prepare('UPDATE orders SET is_started = 1 WHERE id = ?').run(row?.id));
  }

  remove({ row }: BookedOrder): void {
    this.use(row?.db, (db) => db.prepare('DELETE FROM orders WHERE id = ?').run(row?.id));
  }

  private async connect(): Promise<void> {
    try {
      this.db = await openDatabase(this.path, ORDERS, this.token);
      // What was typed with /type must not stay in the file's free pages.
      this.db.exec('PRAGMA secure_delete = ON');
    } catch (error) {
      this.giveUpFile(error);
    }
  }

  private use<T>(db: Database | undefined, work: (db: Database) => T): T | undefined {
    if (!db || db !== this.db) return undefined;
    try {
      return work(db);
    } catch (error) {
      this.giveUpFile(error);
      return undefined;
    }
  }

  /** The next batch starts a new file. Throws an error that is not the disk's or the file's. */
  private giveUpFile(error: unknown): void {
    if (!isDiskTrouble(error) && !isDamaged(error)) throw error;
    if (!this.hasGivenUp) log('warning', journal.noBook(describeError(error)));
    this.hasGivenUp = true;
    attempt(() => this.db?.close());
    this.db = undefined;
    // A file that cannot record that an order has started would make the next bot run it again.
    for (const suffix of ['', '-journal', '-wal', '-shm']) attempt(() => rmSync(this.path + suffix));
  }
}
