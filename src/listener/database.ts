import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { DAY, SECOND } from '../system/duration.ts';
import { describeError, errorCode, UserError } from '../system/errors.ts';
import { attempt, unlessMissing } from '../system/files.ts';
import { botId } from '../telegram/client.ts';
import { isDamaged, isSqliteError } from './database-errors.ts';
import { database as say } from './lexicon.ts';

export type Database = DatabaseSyncInstance;
type Driver = typeof import('@photostructure/sqlite').DatabaseSync;

export interface Schema {
  /** Stored in the file, so that one command refuses the database of another. */
  name: string;
  version: number;
  /** Run once, on an empty database. */
  sql: string;
}

const APPLICATION_ID = 0x6d637077;
const BUSY_TIMEOUT = 10 * SECOND;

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
    if (!statSync(path).isFile()) throw new UserError(say.cannotUse(path, say.notAFile));
  }
}

const isEmpty = (db: Database): boolean => !db.prepare('SELECT 1 FROM sqlite_schema').get();

function createTables(db: Database, schema: Schema, bot: string): void {
  // Another process may have been first to the write lock.
  if (!isEmpty(db)) return;
  db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${schema.version};
    CREATE TABLE listener (kind TEXT NOT NULL, bot TEXT NOT NULL, next_update INTEGER, saved_at INTEGER);
    ${schema.sql}`);
  db.prepare('INSERT INTO listener (kind, bot) VALUES (?, ?)').run(schema.name, bot);
}

function checkOwnership(db: Database, path: string, schema: Schema, bot: string): void {
  const refusal = (reason: string): UserError => new UserError(say.cannotUse(path, reason));
  const isOurs = db.prepare('PRAGMA application_id').get().application_id === APPLICATION_ID;
  const owner = isOurs ? db.prepare('SELECT kind, bot FROM listener').get() : undefined;
  if (owner?.kind !== schema.name) throw refusal(say.foreign);
  const version = db.prepare('PRAGMA user_version').get().user_version;
  if (version !== schema.version) throw refusal(say.otherVersion(version, schema.version));
  if (owner.bot !== bot) throw refusal(say.otherBot(owner.bot, bot));
}

function explained(path: string, cause: unknown): UserError {
  const text = describeError(cause);
  return new UserError(isDamaged(cause) ? say.damaged(path, text) : say.cannotUse(path, text), { cause });
}

function connect(Sqlite: Driver, path: string, schema: Schema, bot: string): Database {
  let db: Database | undefined;
  try {
    createPrivately(path);
    const opened = new Sqlite(path, { timeout: BUSY_TIMEOUT });
    db = opened;
    // Telegram deletes a batch once it is confirmed, so a commit must survive a power cut.
    db.exec('PRAGMA synchronous = EXTRA');
    if (isEmpty(db)) inTransaction(db, () => createTables(opened, schema, bot));
    checkOwnership(db, path, schema, bot);
    // Some file systems have no modes, and a read-only one still has messages to read.
    attempt(() => chmodSync(path, 0o600));
    // With no write-ahead log, the one file holds every commit, and can be copied, moved or replaced. A database that
    // has a log keeps it for as long as another process has it open.
    attempt(() => opened.exec('PRAGMA journal_mode = DELETE'));
    return db;
  } catch (error) {
    db?.close();
    throw error instanceof UserError ? error : explained(path, error);
  }
}

async function loadDriver(): Promise<Driver> {
  try {
    return (await import('@photostructure/sqlite')).DatabaseSync;
  } catch (error) {
    throw new UserError(say.noSqlite(errorCode(error) ?? describeError(error)));
  }
}

/** Opens or creates one bot's database, mode 0600. A file of another program, bot or version is refused unchanged. */
export async function openDatabase(path: string, schema: Schema, token: string): Promise<Database> {
  return connect(await loadDriver(), path, schema, botId(token));
}

/** The database that is at a path now, for a process that runs while people delete, move and restore files. */
export interface DatabaseFile {
  path: string;
  /** Errors of SQLite come out as a UserError that names the file. */
  use<T>(work: (db: Database) => T): T;
}

/** Like `openDatabase`, but opens the path again whenever the file there is no longer the one that is open. */
export async function followDatabase(
  path: string,
  schema: Schema,
  token: string,
  onReplaced: (notice: string) => void = () => {},
): Promise<DatabaseFile> {
  const Sqlite = await loadDriver();
  const bot = botId(token);
  const fileId = (): string | undefined => {
    const stats = unlessMissing(() => statSync(path, { bigint: true }));
    return stats && `${stats.dev}:${stats.ino}`;
  };
  const open = (): { db: Database; id?: string } => ({ db: connect(Sqlite, path, schema, bot), id: fileId() });
  let current = open();

  function use<T>(work: (db: Database) => T): T {
    try {
      if (current.id !== fileId() || isEmpty(current.db)) {
        const old = current;
        current = open();
        old.db.close();
        onReplaced(say.replaced(path));
      }
      // A file that was overwritten keeps its inode.
      checkOwnership(current.db, path, schema, bot);
      return work(current.db);
    } catch (error) {
      throw isSqliteError(error) ? explained(path, error) : error;
    }
  }
  return { path, use };
}

/**
 * 0 when the stored offset is over two days old. By then Telegram has dropped every update that it could confirm. After
 * an idle week, update ids start again at random, and an old offset could confirm updates that nobody has seen.
 */
export function readOffset(db: Database): number {
  const recent = db.prepare('SELECT next_update FROM listener WHERE abs(saved_at - ?) < ?').get(Date.now(), 2 * DAY);
  return recent?.next_update ?? 0;
}

/** Runs `store` and saves the offset in one transaction. */
export function commitWithOffset<T>(db: Database, offset: number, store: () => T): T {
  return inTransaction(db, () => {
    db.prepare('UPDATE listener SET next_update = ?, saved_at = ?').run(offset, Date.now());
    return store();
  });
}
