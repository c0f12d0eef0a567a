import { chmodSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { DAY, SECOND } from '../system/duration.ts';
import { describeError, errorCode, UserError } from '../system/errors.ts';
import { unlessMissing } from '../system/files.ts';
import { waitForLock } from '../system/lock.ts';
import { botId } from '../telegram/client.ts';
import { database as say } from './lexicon.ts';

export type Database = DatabaseSyncInstance;

export interface Schema {
  /** Tells one command's databases from another's. */
  name: string;
  version: number;
  /** Run once, on an empty database. */
  sql: string;
}

const APPLICATION_ID = 0x6d637077;
const PATIENCE = 10 * SECOND;

export function inTransaction<T>(db: Database, work: () => T): T {
  db.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    db.exec('COMMIT');
    return result;
  } finally {
    if (db.isTransaction) db.exec('ROLLBACK');
  }
}

function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
}

function createTables(db: Database, schema: Schema, bot: string): void {
  db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${schema.version};
    CREATE TABLE listener (kind TEXT NOT NULL, bot TEXT NOT NULL, next_update INTEGER, saved_at INTEGER);
    ${schema.sql}`);
  db.prepare('INSERT INTO listener (kind, bot) VALUES (?, ?)').run(schema.name, bot);
}

function checkOwnership(db: Database, schema: Schema, bot: string): void {
  const isOurs = db.prepare('PRAGMA application_id').get().application_id === APPLICATION_ID;
  const owner = isOurs ? db.prepare('SELECT kind, bot FROM listener').get() : undefined;
  if (owner?.kind !== schema.name) throw new Error(say.foreign);
  const version = db.prepare('PRAGMA user_version').get().user_version;
  if (version !== schema.version) throw new Error(say.otherVersion(version, schema.version));
  if (owner.bot !== bot) throw new Error(say.otherBot(owner.bot, bot));
}

function prepare(db: Database, path: string, schema: Schema, bot: string): void {
  // Telegram forgets a batch once told, so a commit must outlast a power cut.
  db.exec('PRAGMA synchronous = FULL');
  if (!db.prepare('SELECT 1 FROM sqlite_schema').get()) inTransaction(db, () => createTables(db, schema, bot));
  checkOwnership(db, schema, bot);
  // SQLite gives a new -wal and -shm the main file's mode.
  for (const suffix of ['', '-wal', '-shm']) unlessMissing(() => chmodSync(realpathSync(path) + suffix, 0o600));
  db.exec('PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16000000');
}

/** Opens or creates one bot's database, mode 0600. Refuses, untouched, a file of another program, bot or version. */
export async function openDatabase(path: string, schema: Schema, token: string): Promise<Database> {
  const { DatabaseSync } = await import('@photostructure/sqlite').catch((error: unknown) => {
    throw new UserError(say.noSqlite(describeError(error).split(' Require stack')[0] ?? ''));
  });
  let db: Database | undefined;
  let unlock: (() => void) | undefined;
  try {
    createPrivately(path);
    // Clients start together, and the switch to WAL fails at once, without waiting, when another has the file open.
    unlock = await waitForLock(dirname(path), 'open-database', PATIENCE);
    db = new DatabaseSync(path, { timeout: PATIENCE });
    prepare(db, path, schema, botId(token));
    return db;
  } catch (error) {
    db?.close();
    throw new UserError(say.cannotOpen(path, describeError(error)));
  } finally {
    unlock?.();
  }
}

/**
 * 0 once it is two days old. By then Telegram has dropped all that it could confirm, and after an idle week update ids
 * start anew at random, where an old offset could confirm updates that nobody has seen.
 */
export function readOffset(db: Database): number {
  return db.prepare('SELECT next_update FROM listener WHERE saved_at > ?').get(Date.now() - 2 * DAY)?.next_update ?? 0;
}

/** Runs `store` and saves the offset: both or neither. */
export function commitWithOffset<T>(db: Database, offset: number, store: () => T): T {
  return inTransaction(db, () => {
    db.prepare('UPDATE listener SET next_update = ?, saved_at = ?').run(offset, Date.now());
    return store();
  });
}
