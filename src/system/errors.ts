/** A problem that the user can fix: printed as its message alone, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}

/** By name, because each command is bundled with its own copy of the class. */
export function isUserError(error: unknown): error is UserError {
  return error instanceof Error && error.name === 'UserError';
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function redact(text: string): string {
  return text.replace(/\d{3,}(?::|%3A)[\w-]{16,}/gi, '[token]');
}

/** One line that is safe to log or send. */
export function describeError(error: unknown): string {
  const text = error instanceof Error ? error.message || errorCode(error) || error.name : String(error);
  return redact(text).replace(/\s*\n\s*/g, ' ');
}
