/** A problem that the user can fix: printed as its message alone, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Each match is a secret. Every part that repeats is bounded or anchored, so that long text takes linear time. */
const SECRETS = [
  // A Telegram bot token, also inside an address.
  /\d{3,20}(?::|%3A)[\w-]{16,}/gi,
  // Keys with a well-known prefix: Anthropic and OpenAI, Stripe, GitHub, GitLab, Slack, npm, Hugging Face, ntfy.
  /\b(?:sk-ant-[\w-]+|(?:sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-)[\w-]{12,}|(?:npm|hf|tk)_[A-Za-z\d]{24,})/g,
  // AWS, Google and JSON web tokens.
  /\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,500}\.[\w-]{8,}\.[\w-]+)/g,
  // The user and password in an address.
  /(?<=:\/\/)[^\s/?#]{1,300}(?=@)/g,
  /(?<![\w.:/-])[\w.-]{1,64}:[^\s/@:'"]{1,200}(?=@[\w-]+(?:\.[a-z\d]|:\d))/gi,
  /(?<=\bBearer |\bAuthorization: (?:Basic|token) )[\w.~+/=-]{12,}/gi,
  // The value of a variable or parameter whose name says that it is secret.
  /(?<=(?:token|secret|passw(?:or)?d|api[_-]?key|access[_-]?key)=["']?)[^\s"'&$<[]{6,}/gi,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z\d+/=\s]*/g,
];

/** The one redaction, for every text that the product sends, stores or logs. */
export function redact(text: string): string {
  return SECRETS.reduce((rest, secret) => rest.replace(secret, '[secret]'), text);
}

/** One line that is safe to log or send. */
export function describeError(error: unknown): string {
  const text = error instanceof Error ? error.message || errorCode(error) || error.name : String(error);
  return redact(text).replace(/\s*\n\s*/g, ' ');
}
