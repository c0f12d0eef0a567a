import { errorCode } from '../system/errors.ts';

// The driver leaves SQLite's result code out of some errors, so they are told apart by SQLite's own messages.
const DAMAGE = /malformed|not a database|corrupt|no such table/;
const DISK_TROUBLE = /disk is full|disk I\/O error|readonly database|unable to open database/;
const DISK_CODES = ['ENOSPC', 'EDQUOT', 'EROFS', 'EIO'];

export const isSqliteError = (error: unknown): error is Error => errorCode(error) === 'ERR_SQLITE_ERROR';

const causeOf = (error: unknown): unknown => (error instanceof Error && error.cause) || error;

export function isDamaged(error: unknown): boolean {
  const cause = causeOf(error);
  return isSqliteError(cause) && DAMAGE.test(cause.message);
}

/** Whether the disk is full, read-only or failing, or the open file has been deleted. Opening it again later may work. */
export function isDiskTrouble(error: unknown): boolean {
  const cause = causeOf(error);
  return isSqliteError(cause) ? DISK_TROUBLE.test(cause.message) : DISK_CODES.includes(errorCode(cause) ?? '');
}
