import { homedir } from 'node:os';
import * as z from 'zod/mini';
import { DURATION_FORMS, parseDuration } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { normalizeProxy, PROXY_FORMS } from '../system/proxy.ts';
import { suggestNearest } from './nearest.ts';

/** A value from TOML or the environment. When `read` returns undefined, the error says that it must be `allowed`. */
export function setting<T>(allowed: string, read: (text: string) => T | undefined, isSecret = false): z.ZodMiniType<T> {
  return z.transform((value: unknown, context) => {
    const isScalar = ['string', 'number', 'boolean'].includes(typeof value);
    const result = isScalar ? read(String(value).trim()) : undefined;
    if (result === undefined)
      context.issues.push({ code: 'custom', message: allowed, input: value, params: { isSecret } });
    return result as T;
  });
}

const secrets = new WeakSet<z.ZodMiniType>();

/** A setting whose value may hold a credential, and so never appears in a message or on a command line. */
function secret<T>(allowed: string, read: (text: string) => T | undefined): z.ZodMiniType<T> {
  const shape = setting(allowed, read, true);
  secrets.add(shape);
  return shape;
}

export const isSecret = (shape: z.ZodMiniType): boolean => secrets.has(shape);

export function listOf<T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> {
  const split = (value: unknown): unknown[] =>
    Array.isArray(value)
      ? value
      : String(value)
          .split(/[\s,]+/)
          .filter(Boolean);
  return z.pipe(z.transform(split), z.array(item));
}

export function oneOf<const T extends string>(names: readonly T[]): z.ZodMiniType<T> {
  return setting(`one of ${names.join(', ')}`, (text) =>
    names.find((name) => name.toLowerCase() === text.toLowerCase()),
  );
}

export function matching(allowed: string, pattern: RegExp): z.ZodMiniType<string> {
  return setting(allowed, (text) => (pattern.test(text) ? text : undefined));
}

export function expandHome(path: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir);
}

export const text: z.ZodMiniType<string> = matching('some text', /\S/);
export const secretText: z.ZodMiniType<string> = secret('some text', (value) => value || undefined);
export const token: z.ZodMiniType<string> = secret('a bot token from BotFather, such as 123456:ABC-def', (value) =>
  /^\d+:[\w-]+$/.test(value) ? value : undefined,
);
export const chatId: z.ZodMiniType<string> = matching('a numeric chat id, or a channel’s @name', /^(-?[1-9]\d*|@\w+)$/);
export const duration: z.ZodMiniType<number> = setting(DURATION_FORMS, parseDuration);
export const positiveDuration: z.ZodMiniType<number> = setting(
  `above zero: ${DURATION_FORMS}`,
  (value) => parseDuration(value) || undefined,
);
export const wholeNumber: z.ZodMiniType<number> = setting('a whole number above zero', (value) =>
  /^[1-9]\d*$/.test(value) ? Number(value) : undefined,
);
export const flag: z.ZodMiniType<boolean> = setting('true or false', (value) =>
  /^(true|yes|on|1)$/i.test(value) ? true : /^(false|no|off|0)$/i.test(value) ? false : undefined,
);
const HTTP_URL = 'an http:// or https:// address';
const readUrl = (value: string): string | undefined =>
  /^https?:\/\//i.test(value) && URL.canParse(value) ? value : undefined;
const readBaseUrl = (value: string): string | undefined => readUrl(value)?.replace(/\/+$/, '');
export const baseUrl: z.ZodMiniType<string> = setting(HTTP_URL, readBaseUrl);
export const secretUrl: z.ZodMiniType<string> = secret(HTTP_URL, readUrl);
export const secretBaseUrl: z.ZodMiniType<string> = secret(HTTP_URL, readBaseUrl);
export const proxy: z.ZodMiniType<string> = secret(PROXY_FORMS, normalizeProxy);
export const timeZone: z.ZodMiniType<string> = setting('a time zone, such as Europe/Berlin', (value) =>
  attempt(() => new Intl.DateTimeFormat('en', { timeZone: value }).resolvedOptions().timeZone),
);
/** A relative path is refused, because the timer and a terminal run in different folders. */
export const absolutePath: z.ZodMiniType<string> = setting('an absolute path, or one that starts with ~/', (value) =>
  expandHome(value).startsWith('/') ? expandHome(value).replace(/(?<=.)\/+$/, '') : undefined,
);

/** Parses, or throws a message that names the setting (through `label`), its value and what is allowed. */
export function parseSettings<T>(
  shape: z.ZodMiniType<T>,
  given: unknown,
  label: (path: string) => string,
  knownKeys: string[] = [],
): T {
  const { data, error } = shape.safeParse(given, { reportInput: true });
  if (!error) return data;
  const lines = error.issues.flatMap((issue) => {
    const path = issue.path.filter((part) => typeof part === 'string');
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map(
        (key) =>
          `${label([...path, key].join('.'))} is not a setting here.${suggestNearest(
            key.replace(/^watchdog_/, ''),
            knownKeys.filter((known) => known !== key),
          )}`,
      );
    }
    const value =
      issue.input === undefined
        ? 'missing'
        : issue.code === 'custom' && issue.params?.isSecret
          ? 'not valid (its value is secret)'
          : JSON.stringify(issue.input);
    const allowed =
      issue.code === 'invalid_type' ? `of the type ${issue.expected.replace(/object|record/, 'table')}` : issue.message;
    return `${label(path.join('.'))} is ${value}; it must be ${allowed}.`;
  });
  throw new UserError(lines.join('\n'));
}
