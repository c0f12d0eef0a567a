/** Telegram answered, and said no. */
export class TelegramRefusal extends Error {
  override name = 'TelegramRefusal';

  constructor(
    readonly code: number,
    readonly description: string,
    readonly retryAfterMs?: number,
    readonly migratedTo?: number,
  ) {
    super(`Telegram answered ${code}: ${description}`);
  }

  /** Descriptions change between server versions, so match a part and ignore case. */
  says(part: string): boolean {
    return this.description.toLowerCase().includes(part.toLowerCase());
  }

  get isBadToken(): boolean {
    return [401, 404, 421].includes(this.code);
  }
}

/** No usable answer: a network error, a timeout, a 5xx or a body that is not the Bot API's. */
export class TelegramUnreachable extends Error {
  override name = 'TelegramUnreachable';

  constructor(
    message: string,
    /** The call may have taken effect, with only its answer lost. */
    readonly mayHaveArrived = false,
  ) {
    super(message);
  }
}
