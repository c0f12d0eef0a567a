import { join } from 'node:path';
import { commitWithOffset, type Database, openDatabase, readOffset, type Schema } from '../listener/database.ts';
import { botId } from '../telegram/client.ts';
import type { Order } from './order.ts';

export interface Entry {
  id: number;
  order: Order;
  isStarted: boolean;
}

const ORDERS: Schema = {
  name: 'bot',
  version: 1,
  sql: 'CREATE TABLE orders (id INTEGER PRIMARY KEY, body TEXT NOT NULL, is_started INTEGER NOT NULL DEFAULT 0)',
};

/** Holds each order from its arrival to its answer, so that a crash neither loses nor repeats it. */
export class OrderBook {
  private constructor(
    private readonly db: Database,
    readonly path: string,
  ) {}

  static async open(folder: string, token: string): Promise<OrderBook> {
    const path = join(folder, `orders-${botId(token)}.db`);
    return new OrderBook(await openDatabase(path, ORDERS, token), path);
  }

  readOffset(): number {
    return readOffset(this.db);
  }

  add(orders: Order[], offset: number): Entry[] {
    const insert = this.db.prepare('INSERT INTO orders (body) VALUES (?)');
    return commitWithOffset(this.db, offset, () =>
      orders.map((order) => ({
        id: Number(insert.run(JSON.stringify(order)).lastInsertRowid),
        order,
        isStarted: false,
      })),
    );
  }

  unanswered(): Entry[] {
    const rows = this.db.prepare('SELECT * FROM orders ORDER BY id').all();
    return rows.map((row) => ({ id: row.id, order: JSON.parse(row.body), isStarted: row.is_started === 1 }));
  }

  /** On disk before it returns. */
  markStarted(id: number): void {
    this.db.prepare('UPDATE orders SET is_started = 1 WHERE id = ?').run(id);
  }

  remove(id: number): void {
    this.db.prepare('DELETE FROM orders WHERE id = ?').run(id);
  }
}
